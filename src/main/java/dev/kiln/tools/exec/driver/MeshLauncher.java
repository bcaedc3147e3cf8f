package dev.kiln.tools.exec.driver;

import dev.kiln.elf.MeshState;
import dev.kiln.elf.Varying;
import dev.kiln.intel.device.Erratum;
import dev.kiln.tools.exec.BuiltInVariable;
import dev.kiln.tools.exec.ExecutableShader;
import dev.kiln.tools.exec.Meshlet;
import dev.kiln.tools.exec.Primitive;
import dev.kiln.tools.exec.ResourceBindings;
import dev.kiln.tools.exec.ShaderExecutionException;
import dev.kiln.tools.exec.Varyings;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/** Runs a mesh shader, and reads the primitives and vertices from its entries. */
final class MeshLauncher implements ExecutableShader.Mesh {
  // The dwords of a primitive header.
  private static final int LAYER_DWORD = 1;
  private static final int VIEWPORT_DWORD = 2;
  private static final int CULL_DWORD = 3;

  private final MeshState state;
  private final MeshWalker walker;

  /** Whether the erratum corrupts the per-primitive data of this shader. */
  private final boolean losesPrimitiveData;

  MeshLauncher(LoadedShader shader, MeshState state) {
    this.state = state;
    walker = new MeshWalker(shader, state.workgroup(), state.outputs().entryBytes());
    losesPrimitiveData =
        shader.deviceInfo.hasErratum(Erratum.PRIMITIVE_DATA_WITH_DISTANCES)
            && state.outputs().writes(Varying.Kind.DISTANCES);
  }

  @Override
  public List<Meshlet> shade(ResourceBindings bindings, Varyings launch) {
    int provokingCorner =
        launch.get(BuiltInVariable.LAST_VERTEX_PROVOKES) * (state.verticesPerPrimitive() - 1);
    return walker.run(bindings, launch, entry -> decodeEntry(entry, provokingCorner));
  }

  private Meshlet decodeEntry(int[] entry, int provokingCorner) {
    if (entry[0] < 0 || entry[0] > state.maxPrimitives()) {
      throw new ShaderExecutionException(
          "mesh shader primitive count %d is out of range [0, %d]"
              .formatted(entry[0], state.maxPrimitives()));
    }
    int vertexCount = state.maxVertices() + (state.copiesPrimitivesToVertices() ? entry[0] : 0);
    List<Varyings> vertices =
        IntStream.range(0, vertexCount)
            .mapToObj(
                vertex -> UrbLayout.readVertex(state.outputs(), entry, getVertexStart(vertex)))
            .toList();
    List<Primitive> primitives = new ArrayList<>();
    for (int primitive = 0; primitive < entry[0]; primitive++) {
      List<Varyings> corners = new ArrayList<>();
      for (int corner = 0; corner < state.verticesPerPrimitive(); corner++) {
        int index = readIndex(entry, primitive, corner);
        corners.add(index >= 0 && index < vertexCount ? vertices.get(index) : new Varyings());
      }
      primitives.add(
          new Primitive(
              corners,
              readPrimitive(entry, primitive, readIndex(entry, primitive, provokingCorner))));
    }
    return new Meshlet(vertices.subList(0, state.maxVertices()), primitives);
  }

  private int readIndex(int[] entry, int primitive, int corner) {
    int start = (MeshState.INDEX_OFFSET + primitive * state.indexBytes()) / Integer.BYTES;
    return state.packsIndices()
        ? (entry[start] >>> (corner * Byte.SIZE)) & 0xff
        : entry[start + corner];
  }

  private int getVertexStart(int vertex) {
    return (state.vertexOffset() + vertex * state.vertexBytes()) / Integer.BYTES;
  }

  private Varyings readPrimitive(int[] entry, int primitive, int provokingVertex) {
    int start = (state.primitiveOffset() + primitive * state.primitiveBytes()) / Integer.BYTES;
    boolean hasHeader = state.hasPrimitiveHeader();
    boolean isCopied = state.copiesPrimitivesToVertices();
    Varyings values =
        new Varyings()
            .set(BuiltInVariable.LAYER, hasHeader ? entry[start + LAYER_DWORD] : 0)
            .set(BuiltInVariable.VIEWPORT_INDEX, hasHeader ? entry[start + VIEWPORT_DWORD] : 0)
            .set(BuiltInVariable.CULL_PRIMITIVE, hasHeader ? entry[start + CULL_DWORD] & 1 : 0)
            .set(BuiltInVariable.PRIMITIVES_IN_VERTICES, isCopied ? 1 : 0);
    for (Varying output : state.primitiveOutputs()) {
      if (output.kind() == Varying.Kind.SHADING_RATE) {
        values.set(
            BuiltInVariable.PRIMITIVE_SHADING_RATE, UrbLayout.decodeShadingRate(entry[start]));
      } else if (output.kind() == Varying.Kind.GENERIC
          || output.kind() == Varying.Kind.PRIMITIVE_ID) {
        if (isCopied) {
          readComponents(
              output, entry, getVertexStart(provokingVertex) + getCopyOffset(output), values);
        } else if (!losesPrimitiveData) {
          readComponents(output, entry, start + output.slot() * UrbLayout.SLOT_DWORDS, values);
        }
      }
    }
    return values;
  }

  private static int getCopyOffset(Varying output) {
    return output.kind() == Varying.Kind.PRIMITIVE_ID
        ? MeshState.COPIED_PRIMITIVE_ID_DWORD
        : (Varying.GENERIC_SLOT + output.location()) * UrbLayout.SLOT_DWORDS;
  }

  private static void readComponents(Varying output, int[] entry, int start, Varyings values) {
    for (int component = 0; component < UrbLayout.SLOT_DWORDS; component++) {
      if (((output.componentMask() >> component) & 1) != 0) {
        values.set(PrimitiveInputPayload.getComponent(output, component), entry[start + component]);
      }
    }
  }
}
