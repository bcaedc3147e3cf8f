package dev.kiln.tools.exec.driver;

import dev.kiln.elf.GeometryState;
import dev.kiln.elf.GeometryState.ControlData;
import dev.kiln.sim.EuThread;
import dev.kiln.sim.EuThreadGroup;
import dev.kiln.tools.exec.BuiltInVariable;
import dev.kiln.tools.exec.ExecutableShader;
import dev.kiln.tools.exec.Primitive;
import dev.kiln.tools.exec.ResourceBindings;
import dev.kiln.tools.exec.ShaderExecutionException;
import dev.kiln.tools.exec.Strip;
import dev.kiln.tools.exec.Varyings;
import java.util.ArrayList;
import java.util.List;

/** Runs a geometry shader. Each lane is one primitive, or one invocation of a single primitive. */
final class GeometryLauncher implements ExecutableShader.Geometry {
  private static final int HANDLE_REGISTER = 1;
  private static final int PRIMITIVE_ID_REGISTER = 2;
  private static final int INVOCATION_SHIFT = 27;
  private static final int VERTEX_COUNT_DWORDS = 8;

  /** The input of one lane, and the list that receives its output strips. */
  private record Invocation(Primitive primitive, int invocationId, List<Strip> strips) {}

  private final LoadedShader shader;
  private final GeometryState state;
  private final int inputHandleRegister;

  GeometryLauncher(LoadedShader shader, GeometryState state) {
    this.shader = shader;
    this.state = state;
    inputHandleRegister = PRIMITIVE_ID_REGISTER + (state.includesPrimitiveId() ? 1 : 0);
    shader.requirePayloadFits(
        inputHandleRegister + (state.includesVertexHandles() ? state.input().vertices() : 0));
  }

  @Override
  public int verticesPerOutputPrimitive() {
    return state.output().vertices();
  }

  @Override
  public List<List<Strip>> shade(ResourceBindings bindings, List<Primitive> primitives) {
    List<List<Strip>> results = new ArrayList<>();
    for (List<Primitive> batch :
        shader.partitionIntoThreads(primitives, isInstanced() ? shader.simdWidth() : 1)) {
      List<Invocation> invocations = new ArrayList<>();
      for (Primitive primitive : batch) {
        results.add(new ArrayList<>());
        for (int invocationId = 0; invocationId < state.invocations(); invocationId++) {
          invocations.add(new Invocation(primitive, invocationId, results.getLast()));
        }
      }
      var launch =
          new LaunchState(shader, bindings, DrawParameters.ofDraw(batch.getFirst().shared(), 1));
      shader.partitionIntoThreads(invocations, 1).forEach(lanes -> runThread(launch, lanes));
    }
    return results;
  }

  private boolean isInstanced() {
    return state.invocations() > 1;
  }

  private void runThread(LaunchState launch, List<Invocation> lanes) {
    EuThreadGroup group = launch.createThreads(1, lanes.size());
    EuThread thread = group.thread(0);
    List<int[]> entries = new ArrayList<>();
    for (int lane = 0; lane < lanes.size(); lane++) {
      Invocation invocation = lanes.get(lane);
      int handle = launch.allocateOutputEntry(state.outputs());
      entries.add(launch.getEntry(handle));
      thread.setDword(
          HANDLE_REGISTER, lane, handle | (invocation.invocationId() << INVOCATION_SHIFT));
      if (state.includesPrimitiveId()) {
        thread.setDword(
            PRIMITIVE_ID_REGISTER,
            lane,
            invocation.primitive().shared().get(BuiltInVariable.PRIMITIVE_ID));
      }
      if (lane == 0 || !isInstanced()) {
        writeInputVertices(launch, thread, lane, invocation.primitive().vertices());
      }
    }
    group.run();
    for (int lane = 0; lane < lanes.size(); lane++) {
      readStrips(entries.get(lane), lanes.get(lane).strips());
    }
  }

  private void writeInputVertices(
      LaunchState launch, EuThread thread, int lane, List<Varyings> vertices) {
    if (vertices.size() != state.input().vertices()) {
      throw new ShaderExecutionException(
          "the geometry shader input is %s, but the primitive has %d vertices"
              .formatted(state.input(), vertices.size()));
    }
    int first = state.read().offset() * UrbLayout.READ_UNIT_DWORDS;
    int pushedDwords = isInstanced() ? 0 : state.read().length() * UrbLayout.READ_UNIT_DWORDS;
    for (int vertex = 0; vertex < vertices.size(); vertex++) {
      int[] dwords = UrbLayout.encodeVertex(vertices.get(vertex));
      if (state.includesVertexHandles()) {
        int dword = isInstanced() ? vertex : vertex * shader.registerDwords() + lane;
        thread.setDword(inputHandleRegister, dword, launch.createInputEntry(dwords));
      }
      for (int i = 0; i < pushedDwords; i++) {
        thread.setDword(
            shader.getInputRegister() + vertex * pushedDwords + i, lane, dwords[first + i]);
      }
    }
  }

  private void readStrips(int[] entry, List<Strip> strips) {
    boolean hasDynamicCount = state.staticVertexCount() == GeometryState.DYNAMIC;
    int count = hasDynamicCount ? entry[0] : state.staticVertexCount();
    if (count < 0 || count > state.maxVertices()) {
      throw new ShaderExecutionException(
          "geometry shader vertex count %d is out of range [0, %d]"
              .formatted(count, state.maxVertices()));
    }
    int control = hasDynamicCount ? VERTEX_COUNT_DWORDS : 0;
    int vertices = control + state.controlDataBytes() / Integer.BYTES;
    boolean isStripOpen = false;
    for (int i = 0; i < count; i++) {
      if (!isStripOpen) {
        int stream =
            state.controlData() == ControlData.STREAM_IDS
                ? readControlBits(entry, control, 2 * i) & 3
                : 0;
        strips.add(new Strip(stream, new ArrayList<>()));
      }
      int start = vertices + i * state.vertexBytes() / Integer.BYTES;
      strips.getLast().vertices().add(UrbLayout.readFinalVertex(state.outputs(), entry, start));
      boolean cut =
          state.controlData() == ControlData.CUT_BITS
              && (readControlBits(entry, control, i) & 1) != 0;
      isStripOpen = !cut && state.output() != GeometryState.Output.POINTS;
    }
  }

  private static int readControlBits(int[] entry, int start, int position) {
    return entry[start + position / Integer.SIZE] >>> (position % Integer.SIZE);
  }
}
