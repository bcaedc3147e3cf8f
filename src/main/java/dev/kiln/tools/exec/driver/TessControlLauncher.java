package dev.kiln.tools.exec.driver;

import dev.kiln.elf.TessControlState;
import dev.kiln.elf.Tessellation;
import dev.kiln.intel.device.DeviceFeature;
import dev.kiln.sim.EuThread;
import dev.kiln.sim.EuThreadGroup;
import dev.kiln.tools.exec.BuiltInVariable;
import dev.kiln.tools.exec.ExecutableShader;
import dev.kiln.tools.exec.Primitive;
import dev.kiln.tools.exec.ResourceBindings;
import dev.kiln.tools.exec.ShaderExecutionException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/** Runs a tessellation control shader with one patch per lane and one thread per output vertex. */
final class TessControlLauncher implements ExecutableShader.TessControl {
  private static final int HANDLE_REGISTER = 1;
  private static final int PRIMITIVE_ID_REGISTER = 2;
  private static final int INSTANCE_DWORD = 2;

  private final LoadedShader shader;
  private final TessControlState state;
  private final int inputHandleRegister;

  TessControlLauncher(LoadedShader shader, TessControlState state) {
    this.shader = shader;
    this.state = state;
    inputHandleRegister = PRIMITIVE_ID_REGISTER + (state.includesPrimitiveId() ? 1 : 0);
    shader.requirePayloadFits(inputHandleRegister + state.inputVertices());
  }

  @Override
  public Tessellation tessellation() {
    return state.tessellation();
  }

  @Override
  public List<Primitive> shade(
      ResourceBindings bindings, Tessellation settings, List<Primitive> patches) {
    int instanceCount = state.tessellation().outputVertices();
    if (instanceCount == 0) {
      throw new ShaderExecutionException(
          "the tessellation control shader does not declare its output vertex count");
    }
    boolean isolines = settings.domain() == Tessellation.Domain.ISOLINES;
    List<Primitive> results = new ArrayList<>();
    for (List<Primitive> lanes : shader.partitionIntoThreads(patches, 1)) {
      var launch =
          new LaunchState(shader, bindings, DrawParameters.ofPatch(lanes.getFirst(), isolines));
      EuThreadGroup group = launch.createThreads(instanceCount, lanes.size());
      List<EuThread> threads = IntStream.range(0, instanceCount).mapToObj(group::thread).toList();
      for (int instance = 0; instance < instanceCount; instance++) {
        writeInstanceId(threads.get(instance), instance);
      }
      List<int[]> entries = new ArrayList<>();
      for (int lane = 0; lane < lanes.size(); lane++) {
        entries.add(writeLanePayload(launch, threads, lane, lanes.get(lane)));
      }
      group.run();
      entries.forEach(entry -> results.add(readOutputPatch(entry, instanceCount, isolines)));
    }
    return results;
  }

  /**
   * Writes {@code instance} to bits 22:16 of r0.2 on Xe-LP, and to bits 7:0 on later generations.
   */
  private void writeInstanceId(EuThread thread, int instance) {
    boolean high = !shader.deviceInfo.has(DeviceFeature.LOW_TESS_CONTROL_INSTANCE);
    int otherBits = thread.dword(0, INSTANCE_DWORD) & ~(high ? 0x7f0000 : 0xff);
    thread.setDword(0, INSTANCE_DWORD, otherBits | (high ? instance << 16 : instance));
  }

  /** Writes the payload of {@code lane} for {@code patch} and returns its output URB entry. */
  private int[] writeLanePayload(
      LaunchState launch, List<EuThread> threads, int lane, Primitive patch) {
    if (patch.vertices().size() > state.inputVertices()) {
      throw new ShaderExecutionException(
          "the patch has %d vertices, but the shader was compiled for at most %d"
              .formatted(patch.vertices().size(), state.inputVertices()));
    }
    int output = launch.allocateOutputEntry(state.outputs());
    int[] inputs =
        patch.vertices().stream()
            .map(UrbLayout::encodeVertex)
            .mapToInt(launch::createInputEntry)
            .toArray();
    for (EuThread thread : threads) {
      thread.setDword(HANDLE_REGISTER, lane, output);
      if (state.includesPrimitiveId()) {
        thread.setDword(
            PRIMITIVE_ID_REGISTER, lane, patch.shared().get(BuiltInVariable.PRIMITIVE_ID));
      }
      for (int vertex = 0; vertex < inputs.length; vertex++) {
        thread.setDword(inputHandleRegister + vertex, lane, inputs[vertex]);
      }
    }
    return launch.getEntry(output);
  }

  private Primitive readOutputPatch(int[] entry, int vertexCount, boolean isolines) {
    return new Primitive(
        IntStream.range(0, vertexCount)
            .mapToObj(vertex ->
                UrbLayout.readVertex(
                    state.outputs(), entry, UrbLayout.getPatchVertexOffset(vertex)))
            .toList(),
        UrbLayout.readPatch(state.outputs(), entry, isolines));
  }
}
