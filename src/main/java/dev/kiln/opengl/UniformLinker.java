package dev.kiln.opengl;

import dev.kiln.opengl.SharedResource.Declaration;
import dev.kiln.spirv.grammar.Decoration;
import dev.kiln.spirv.grammar.StorageClass;
import it.unimi.dsi.fastutil.longs.LongList;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Links the uniforms outside blocks. Each gets a location. The numeric ones move to the default
 * block, a uniform buffer with one layout for all stages, and the others get descriptors.
 */
final class UniformLinker {
  /** Larger uniforms are placed last, so that the others fit in a few pushed ranges. */
  private static final int MAX_SMALL_SIZE = 256;

  private record NumericUniform(SharedResource resource, Std430Layout layout, int location) {}

  private record StageMember(GlobalVariable variable, GlslType.Member member) {}

  private final LocationAllocator locations = new LocationAllocator("uniform", TypeLeaf.MAX_COUNT);
  private final List<Uniform> uniforms = new ArrayList<>();
  private final List<OpaqueUniform> opaqueUniforms = new ArrayList<>();
  private final Map<ModuleEditor, List<StageMember>> membersByStage = new LinkedHashMap<>();
  private int blockSize;
  private int samplerBindingCount;
  private int imageBindingCount;

  UniformLinker(Map<ModuleEditor, VariableUses> modules, boolean matchesNames) {
    Collection<SharedResource> resources =
        SharedResource.groupVariables(
            modules,
            declaration ->
                matchesNames || declaration.variable().name().startsWith("gl_")
                    ? declaration.variable().name()
                    : getSpirvKey(declaration),
            StorageClass.UNIFORM_CONSTANT);
    resources.forEach(this::reserveLocations);
    List<NumericUniform> numericUniforms = new ArrayList<>();
    for (SharedResource resource : resources) {
      resource.removeUnusedVariables();
      // As in Mesa, an initializer keeps a uniform active, unless it is a built-in one.
      if (!resource.isUsed()
          && (resource.name().startsWith("gl_") || readInitializer(resource).isEmpty())) {
        continue;
      }
      int location = resource.getValue(Decoration.LOCATION);
      if (location == Annotations.ABSENT) {
        location =
            locations.allocateRange(resource.name(), resource.type().countUniformLocations());
      }
      if (resource.type().stripArrays() instanceof GlslType.Opaque type) {
        addOpaqueUniform(resource, type, location);
      } else {
        numericUniforms.add(
            new NumericUniform(resource, Std430Layout.of(resource.type()), location));
      }
    }
    numericUniforms.sort(Comparator.comparing(uniform -> uniform.layout.size() > MAX_SMALL_SIZE));
    numericUniforms.forEach(this::addNumericUniform);
    membersByStage.forEach(UniformLinker::declareDefaultBlock);
  }

  List<Uniform> uniforms() {
    return List.copyOf(uniforms);
  }

  List<OpaqueUniform> opaqueUniforms() {
    return List.copyOf(opaqueUniforms);
  }

  int getDefaultBlockSize() {
    return Std430Layout.alignUp(blockSize, Std430Layout.BLOCK_ALIGNMENT);
  }

  /** SPIR-V matches uniforms by location. One without a location belongs to its stage alone. */
  private static Object getSpirvKey(Declaration declaration) {
    int location = declaration.getValue(Decoration.LOCATION);
    return location == Annotations.ABSENT ? declaration : location;
  }

  private void reserveLocations(SharedResource resource) {
    int locationCount = resource.type().countUniformLocations();
    for (Declaration declaration : resource.declarations()) {
      GlslType type = declaration.variable().type();
      if (type.countUniformLocations() != locationCount
          || type.countSlots() != resource.type().countSlots()
          || type.containsOpaque() != resource.type().containsOpaque()) {
        throw ProgramException.ofLink(
            "uniform '%s' is declared as %s and as %s"
                .formatted(resource.name(), resource.type(), type));
      }
    }
    int location = resource.getValue(Decoration.LOCATION);
    if (location != Annotations.ABSENT
        && !locations.reserveRange(resource.name(), location, locationCount)) {
      throw ProgramException.ofLink(
          "uniform '" + resource.name() + "' overlaps another uniform at location " + location);
    }
  }

  private void addOpaqueUniform(SharedResource resource, GlslType.Opaque type, int location) {
    int set = type.isSampler() ? OpenGlProgram.SAMPLER_SET : OpenGlProgram.IMAGE_SET;
    int binding = type.isSampler() ? samplerBindingCount++ : imageBindingCount++;
    int unit = resource.getValue(Decoration.BINDING);
    int element = 0;
    for (TypeLeaf leaf : TypeLeaf.flatten(resource.name(), resource.type())) {
      opaqueUniforms.add(
          new OpaqueUniform(
              leaf.name(),
              type,
              leaf.arrayLength(),
              location + element,
              set,
              binding,
              element,
              unit == Annotations.ABSENT ? unit : unit + element));
      element += leaf.countElements();
    }
    for (Declaration declaration : resource.removeUnusedVariables()) {
      declaration.setDecoration(Decoration.DESCRIPTOR_SET, set);
      declaration.setDecoration(Decoration.BINDING, binding);
      declaration
          .module()
          .annotations()
          .removeDecoration(declaration.variable().id(), Decoration.LOCATION);
    }
  }

  private void addNumericUniform(NumericUniform uniform) {
    SharedResource resource = uniform.resource;
    GlslType.Member member = uniform.layout.createMember(resource.name(), blockSize);
    blockSize = Std430Layout.checkSize((long) member.offset() + uniform.layout.size());
    LongList initializer = readInitializer(resource);
    int location = uniform.location;
    int scalarIndex = 0;
    for (TypeLeaf leaf : TypeLeaf.flatten(member, false)) {
      int end = initializer.isEmpty() ? 0 : scalarIndex + leaf.countScalars();
      uniforms.add(Uniform.of(leaf, location, initializer.subList(scalarIndex, end)));
      location += leaf.countElements();
      scalarIndex = end;
    }
    for (Declaration declaration : resource.removeUnusedVariables()) {
      GlobalVariable variable = declaration.variable();
      GlslType storedType = Std430Layout.replaceBooleans(Std430Layout.of(variable.type()).type());
      membersByStage
          .computeIfAbsent(declaration.module(), _ -> new ArrayList<>())
          .add(
              new StageMember(
                  variable,
                  new GlslType.Member(
                      member.name(), storedType, member.offset(), member.matrixStride(), false)));
    }
  }

  private static LongList readInitializer(SharedResource resource) {
    List<LongList> initializers =
        resource.declarations().stream()
            .filter(declaration -> declaration.variable().initializer() != 0)
            .map(d -> d.module().types().readScalars(d.variable().initializer()))
            .distinct()
            .toList();
    if (initializers.size() > 1) {
      throw ProgramException.ofLink(
          "uniform '" + resource.name() + "' has different initializers in two stages");
    }
    return initializers.isEmpty() ? LongList.of() : initializers.getFirst();
  }

  private static void declareDefaultBlock(ModuleEditor module, List<StageMember> members) {
    GlobalVariable block =
        module.addVariable(
            "",
            StorageClass.UNIFORM,
            new GlslType.Struct(
                "gl_DefaultUniformBlock", members.stream().map(StageMember::member).toList()));
    Annotations annotations = module.annotations();
    annotations.setDecoration(block.typeId(), Decoration.BLOCK);
    annotations.setDecoration(
        block.id(), Decoration.DESCRIPTOR_SET, OpenGlProgram.DEFAULT_BLOCK_SET);
    annotations.setDecoration(block.id(), Decoration.BINDING, 0);
    PointerRedirector redirector = new PointerRedirector(module);
    for (int i = 0; i < members.size(); i++) {
      redirector.moveToBlock(members.get(i).variable, block, i);
    }
    redirector.rewriteCode();
  }
}
