package dev.kiln.tools.exec.driver;

import dev.kiln.elf.Attribute;
import dev.kiln.elf.FragmentState;
import dev.kiln.intel.device.DeviceFeature;
import dev.kiln.sim.EuThread;
import dev.kiln.tools.exec.BuiltInVariable;
import dev.kiln.tools.exec.Polygon;
import dev.kiln.tools.exec.ShaderExecutionException;
import dev.kiln.tools.exec.VaryingComponent;
import java.util.HashMap;
import java.util.Map;

/**
 * The attribute planes that the setup stage computes for a polygon: for each component, its value
 * at the first vertex and the deltas to the other two. Before Xe2 a plane is four dwords: the two
 * deltas, padding and the value. On Xe2 it is three dwords with the value first, and a register
 * contains five planes. With the vertex attributes bypass, the values at the other two vertices
 * replace the deltas.
 */
final class AttributePlanes {
  private static final int XE2_PLANES_PER_REGISTER = 5;

  private final LoadedShader shader;
  private final Polygon polygon;
  private final boolean isBypassed;

  /** The dword offset of the first plane, after the per-primitive inputs. */
  private final int firstDword;

  /**
   * Indexed by dword offset after the push data. Only the components that the shader reads are
   * present.
   */
  private final Map<Integer, Integer> dwords = new HashMap<>();

  AttributePlanes(LoadedShader shader, FragmentState state, Polygon polygon) {
    this.shader = shader;
    this.polygon = polygon;
    isBypassed = state.features().contains(FragmentState.Feature.VERTEX_ATTRIBUTES_BYPASS);
    var primitiveInputs = new PrimitiveInputPayload(shader, state, polygon);
    dwords.putAll(primitiveInputs.collectDwords());
    firstDword = primitiveInputs.countPaddedDwords();
    for (Attribute attribute : state.attributes()) {
      if (primitiveInputs.isUndefined(attribute)) {
        continue;
      }
      for (int component = 0; component < UrbLayout.SLOT_DWORDS; component++) {
        if (((attribute.componentMask() >> component) & 1) != 0) {
          addPlane(
              attribute.index() * UrbLayout.SLOT_DWORDS + component,
              getSourceComponent(attribute, component),
              attribute.flat());
        }
      }
    }
  }

  boolean isBypassed() {
    return isBypassed;
  }

  void writePlanes(EuThread thread) {
    dwords.forEach(
        (dwordIndex, dword) -> thread.setDword(shader.getInputRegister(), dwordIndex, dword));
  }

  private VaryingComponent getSourceComponent(Attribute attribute, int component) {
    return switch (attribute.kind()) {
      case GENERIC -> VaryingComponent.ofLocation(attribute.location(), component);
      case PRIMITIVE_ID -> VaryingComponent.of(BuiltInVariable.PRIMITIVE_ID);
      case POINT_COORD -> {
        if (isBypassed && polygon.raster().vertexCount() == 1) {
          throw ShaderExecutionException.ofUnsupported(
              "PointCoord with the vertex attributes bypass");
        }
        yield VaryingComponent.of(BuiltInVariable.POINT_COORD, component);
      }
      case DISTANCES ->
          UrbLayout.getDistanceComponent(
              attribute.location() * UrbLayout.SLOT_DWORDS + component,
              UrbLayout.countClipDistances(polygon.vertices().getFirst()));
      default ->
          throw new ShaderExecutionException(
              "the setup stage does not support attributes of kind " + attribute.kind());
    };
  }

  private void addPlane(int plane, VaryingComponent source, boolean flat) {
    boolean isPacked = shader.deviceInfo.has(DeviceFeature.PACKED_ATTRIBUTE_PLANES);
    int start =
        firstDword
            + (isPacked
                ? plane / XE2_PLANES_PER_REGISTER * shader.registerDwords()
                    + plane % XE2_PLANES_PER_REGISTER * 3
                : plane * 4);
    if (isBypassed) {
      for (int vertexIndex = 0; vertexIndex < 3; vertexIndex++) {
        // Only the provoking vertex has the primitive ID, which the hardware gives to all.
        boolean isConstant = source.equals(VaryingComponent.of(BuiltInVariable.PRIMITIVE_ID));
        dwords.put(
            start + vertexIndex,
            isConstant
                ? polygon.getFlatValue(source)
                : polygon.getVertex(flat ? 0 : vertexIndex, true).get(source));
      }
      return;
    }
    dwords.put(isPacked ? start : start + 3, polygon.getFlatValue(source));
    for (int vertexIndex = 1; vertexIndex < 3; vertexIndex++) {
      float difference =
          polygon.vertices().get(vertexIndex).getFloat(source)
              - polygon.vertices().getFirst().getFloat(source);
      dwords.put(
          isPacked ? start + vertexIndex : start + vertexIndex - 1,
          flat ? 0 : Float.floatToRawIntBits(difference));
    }
  }
}
