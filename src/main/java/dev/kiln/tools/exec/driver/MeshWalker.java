package dev.kiln.tools.exec.driver;

import dev.kiln.elf.Binding;
import dev.kiln.elf.MeshWorkgroup;
import dev.kiln.elf.TaskState;
import dev.kiln.intel.device.DeviceFeature;
import dev.kiln.sim.EuThread;
import dev.kiln.sim.EuThreadGroup;
import dev.kiln.tools.exec.BuiltInVariable;
import dev.kiln.tools.exec.ResourceBindings;
import dev.kiln.tools.exec.ShaderExecutionException;
import dev.kiln.tools.exec.VaryingComponent;
import dev.kiln.tools.exec.Varyings;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Function;

/** Dispatches the workgroups of a task or mesh shader, with the payload that both stages have. */
final class MeshWalker {
  private static final int MAX_AXIS_COUNT = 0xffff;
  private static final int MAX_TOTAL_COUNT = 1 << 22;
  private static final int INLINE_BYTES = 32;
  private static final int INDIRECT_DATA_ADDRESS = 0x20_0000;
  private static final int LOCAL_INDEX_REGISTER = 1;

  /** Fills the fields of r0 that the shader must not use. */
  private static final int POISON = 0xa5a5_a5a5;

  private final LoadedShader shader;
  private final MeshWorkgroup workgroup;
  private final int entryBytes;

  MeshWalker(LoadedShader shader, MeshWorkgroup workgroup, int entryBytes) {
    this.shader = shader;
    this.workgroup = workgroup;
    this.entryBytes = entryBytes;
    if (!shader.metadata.bindings().stream().allMatch(Binding::bindless)) {
      throw new ShaderExecutionException("task and mesh shaders have no binding table");
    }
  }

  /** Runs the workgroups that {@code launch} specifies, and decodes the output entry of each. */
  <T> List<T> run(ResourceBindings bindings, Varyings launch, Function<int[], T> entryDecoder) {
    int[] counts = new int[3];
    Arrays.setAll(
        counts, axis -> launch.get(VaryingComponent.of(BuiltInVariable.WORKGROUP_COUNT, axis)));
    long total = (long) counts[0] * counts[1] * counts[2];
    if (Arrays.stream(counts).anyMatch(count -> count < 0 || count > MAX_AXIS_COUNT)
        || total > MAX_TOTAL_COUNT) {
      throw new ShaderExecutionException(
          "the workgroup counts %s exceed the limits of %d for each axis and %d in total"
              .formatted(Arrays.toString(counts), MAX_AXIS_COUNT, MAX_TOTAL_COUNT));
    }
    var state = new LaunchState(shader, bindings, DrawParameters.ofMeshDraw(launch));
    byte[] pushData = state.pushData();
    if (pushData.length > INLINE_BYTES) {
      state
          .device
          .memory()
          .map(
              INDIRECT_DATA_ADDRESS,
              ResourceBindings.allocateMemory(pushData.length - INLINE_BYTES)
                  .put(0, pushData, INLINE_BYTES, pushData.length - INLINE_BYTES));
    }
    int[] taskEntry = encodeTaskEntry(launch);
    List<T> results = new ArrayList<>();
    for (int index = 0; index < total; index++) {
      state.device.urb().clear();
      int taskHandle = state.createInputEntry(taskEntry);
      int outputHandle = state.device.urb().allocate(entryBytes / Integer.BYTES);
      int threadCount = Math.ceilDiv(workgroup.size().invocations(), shader.simdWidth());
      var group =
          new EuThreadGroup(
              state.device,
              shader.code,
              threadCount,
              workgroup.sharedBytes(),
              shader.metadata.execution().scratchBytes());
      for (int threadIndex = 0; threadIndex < threadCount; threadIndex++) {
        EuThread thread = group.thread(threadIndex);
        thread.setDword(0, 0, INDIRECT_DATA_ADDRESS);
        thread.setDword(0, 1, index);
        thread.setDword(0, 2, thread.dword(0, 2) | threadIndex);
        thread.setDword(
            0, 3, workgroup.readsDrawIndex() ? launch.get(BuiltInVariable.DRAW_INDEX) : POISON);
        thread.setDword(0, 4, counts[2] << Short.SIZE | counts[1]);
        thread.setDword(0, 7, taskHandle);
        if (shader.deviceInfo.has(DeviceFeature.LSC_URB)) {
          thread.setDword(0, 6, counts[0] << Short.SIZE | POISON >>> Short.SIZE);
          thread.setDword(0, 8, outputHandle);
        } else {
          thread.setDword(0, 6, counts[0] << Short.SIZE | outputHandle);
        }
        writeLanePayload(thread, threadIndex * shader.simdWidth(), pushData);
      }
      group.run();
      results.add(entryDecoder.apply(state.getEntry(outputHandle)));
    }
    return results;
  }

  private int[] encodeTaskEntry(Varyings launch) {
    int firstDword = TaskState.PAYLOAD_OFFSET / Integer.BYTES;
    int[] entry = new int[firstDword + workgroup.payloadBytes() / Integer.BYTES];
    Arrays.setAll(
        entry,
        dword ->
            dword < firstDword
                ? POISON
                : launch.get(
                    VaryingComponent.of(BuiltInVariable.TASK_PAYLOAD, dword - firstDword)));
    return entry;
  }

  /** Writes the local invocation indices, and the inline data in the register after them. */
  private void writeLanePayload(EuThread thread, int firstIndex, byte[] pushData) {
    int width = shader.simdWidth();
    int registerBytes = shader.architecture.registerBytes();
    thread.enableChannels(Math.min(width, workgroup.size().invocations() - firstIndex));
    for (int lane = 0; lane < width; lane += 2) {
      thread.setDword(
          LOCAL_INDEX_REGISTER,
          lane / 2,
          (firstIndex + lane + 1) << Short.SIZE | (firstIndex + lane));
    }
    int inlineRegister = LOCAL_INDEX_REGISTER + Math.ceilDiv(width * Short.BYTES, registerBytes);
    thread.write(
        inlineRegister * registerBytes,
        Arrays.copyOf(pushData, Math.min(pushData.length, INLINE_BYTES)));
  }
}
