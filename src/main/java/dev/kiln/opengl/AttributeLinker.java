package dev.kiln.opengl;

import dev.kiln.ir.VaryingSlot;
import dev.kiln.spirv.grammar.Decoration;
import dev.kiln.spirv.grammar.StorageClass;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;

/** Assigns the locations of vertex attributes and of fragment outputs. */
final class AttributeLinker {
  private static final int DRAW_BUFFER_COUNT = 8;

  private AttributeLinker() {}

  /**
   * A dual-slot column takes one location in OpenGL and two in Vulkan, so it moves all later
   * attributes.
   */
  static List<InterfaceVariable> linkAttributes(ModuleEditor module) {
    List<StageVarying> attributes =
        assignLocations(
            module,
            StorageClass.INPUT,
            new LocationAllocator("attribute", VaryingSlot.LOCATION_COUNT));
    BitSet dualSlotLocations = new BitSet();
    for (StageVarying attribute : attributes) {
      if (attribute.variable().type().stripArrays() instanceof GlslType.Numeric type
          && type.isDualSlot()) {
        int location = attribute.getValue(Decoration.LOCATION);
        dualSlotLocations.set(location, location + countLocations(attribute));
      }
    }
    return describeVariables(attributes, dualSlotLocations);
  }

  static List<InterfaceVariable> linkFragmentOutputs(ModuleEditor module) {
    for (GlobalVariable output : module.listVariables(StorageClass.OUTPUT)) {
      if (output.name().startsWith("gl_SecondaryFrag")) {
        module.annotations().setDecoration(output.id(), Decoration.LOCATION, 0);
        module.annotations().setDecoration(output.id(), Decoration.INDEX, 1);
      }
    }
    return describeVariables(
        assignLocations(
            module,
            StorageClass.OUTPUT,
            new LocationAllocator("fragment output", DRAW_BUFFER_COUNT)),
        new BitSet());
  }

  private static List<StageVarying> assignLocations(
      ModuleEditor module, int storageClass, LocationAllocator allocator) {
    List<StageVarying> variables = new ArrayList<>();
    for (StageVarying varying : StageVarying.listVaryings(module, storageClass)) {
      if (varying.hasDecoration(Decoration.LOCATION) && varying.getValue(Decoration.INDEX) <= 0) {
        allocator.reserveRange(
            varying.variable().name(),
            varying.getValue(Decoration.LOCATION),
            countLocations(varying));
      }
      if (varying.isUsed() || varying.variable().initializer() != 0) {
        // gl_Vertex is attribute 0.
        variables.add(
            varying.variable().name().equals("gl_Vertex") ? 0 : variables.size(), varying);
      } else {
        module.removeVariable(varying.variable());
      }
    }
    for (StageVarying varying : variables) {
      if (!varying.hasDecoration(Decoration.LOCATION)) {
        varying.setLocation(
            allocator.allocateRange(varying.variable().name(), countLocations(varying)), 0);
      }
    }
    return variables;
  }

  private static int countLocations(StageVarying varying) {
    GlslType type = varying.variable().type();
    if (type.stripArrays() instanceof GlslType.Numeric numeric) {
      return type.countSlots() / (numeric.isDualSlot() ? 2 : 1);
    }
    throw ProgramException.ofLink(
        "attribute or fragment output '" + varying.variable().name() + "' has type " + type);
  }

  /** Also replaces each location by its slot. */
  private static List<InterfaceVariable> describeVariables(
      List<StageVarying> variables, BitSet dualSlotLocations) {
    List<InterfaceVariable> descriptions = new ArrayList<>();
    for (StageVarying varying : variables) {
      int location = varying.getValue(Decoration.LOCATION);
      int slot = location + dualSlotLocations.get(0, location).cardinality();
      varying.setLocation(slot, 0);
      for (TypeLeaf leaf : TypeLeaf.flatten(varying.variable().name(), varying.variable().type())) {
        GlslType.Numeric type = (GlslType.Numeric) leaf.type();
        descriptions.add(
            new InterfaceVariable(
                leaf.name(),
                type,
                leaf.arrayLength(),
                location,
                slot,
                varying.getComponent(),
                Math.max(varying.getValue(Decoration.INDEX), 0)));
        location += leaf.countElements() * type.columns();
        slot += leaf.countElements() * type.countSlots();
      }
      if (slot > VaryingSlot.LOCATION_COUNT) {
        throw ProgramException.ofLink(
            "attribute '%s' exceeds the %d slots of a vertex, of which a dvec3 or dvec4 takes two"
                .formatted(varying.variable().name(), VaryingSlot.LOCATION_COUNT));
      }
    }
    return List.copyOf(descriptions);
  }
}
