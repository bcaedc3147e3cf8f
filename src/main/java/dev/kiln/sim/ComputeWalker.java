package dev.kiln.sim;

import dev.kiln.elf.Device.Architecture;
import dev.kiln.elf.Kernel;
import dev.kiln.elf.WorkgroupSize;
import dev.kiln.elf.ZeKernel;
import dev.kiln.intel.device.DeviceFeature;
import dev.kiln.intel.device.DeviceInfo;
import dev.kiln.intel.device.DeviceTable;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * Dispatches the workgroups of a kernel sequentially, with the thread payload that its {@code
 * .ze_info} describes. The caller binds the surfaces and builds the cross-thread data.
 */
public final class ComputeWalker {
  private static final int INDIRECT_DATA_ADDRESS = 0x20_0000;
  private static final int INDIRECT_DATA_PADDING = 64;
  private static final int[] GROUP_ID_DWORDS = {1, 6, 7};
  private static final String IMPLICIT_ARGUMENTS_SIZE = "__INTEL_PATCH_CROSS_THREAD_OFFSET_OFF_R0";

  private final DeviceInfo deviceInfo;
  private final ZeKernel info;
  private final Program program;
  private final int scratchBytes;

  /**
   * Decodes {@code kernel} once for all its dispatches.
   *
   * @throws IllegalArgumentException if {@code kernel} is not a compute kernel
   * @throws SimulationException if it uses a feature that the simulator does not model
   */
  public ComputeWalker(Architecture architecture, Kernel kernel) {
    deviceInfo = DeviceTable.findDevice(architecture);
    ZeKernel zeInfo = kernel.zeInfo();
    if (zeInfo == null) {
      throw new IllegalArgumentException(
          "kernel " + kernel.name() + " has no .ze_info entry, so it is not a compute kernel");
    }
    info = zeInfo;
    for (Kernel.Relocation relocation : kernel.relocations()) {
      // Without implicit arguments this symbol is zero, which the code already contains.
      if (!relocation.symbol().name().equals(IMPLICIT_ARGUMENTS_SIZE)) {
        throw SimulationException.ofUnsupported("a relocation to " + relocation.symbol().name());
      }
    }
    program = Program.decode(architecture, info.registers(), kernel.code().toArray());
    scratchBytes =
        info.memoryBuffers().stream()
            .filter(buffer -> buffer.type().equals("scratch"))
            .mapToInt(ZeKernel.MemoryBuffer::size)
            .sum();
  }

  /**
   * Runs a grid of workgroups and returns the number of executed instructions.
   *
   * @param firstGroup the x, y and z components of the first workgroup ID
   * @param groupCounts the number of workgroups in x, y and z
   */
  public long run(
      Device device,
      byte[] crossThreadData,
      WorkgroupSize size,
      int[] firstGroup,
      int[] groupCounts) {
    int threadCount = Math.ceilDiv(size.invocations(), info.simdWidth());
    byte[] data =
        Arrays.copyOf(crossThreadData, Math.max(info.crossThreadBytes(), info.inlineDataBytes()));
    List<byte[]> localIds = new ArrayList<>();
    for (int thread = 0; thread < threadCount; thread++) {
      localIds.add(buildLocalIds(size, thread));
    }
    if (deviceInfo.has(DeviceFeature.COMPUTE_INLINE_DATA)) {
      device.memory().map(INDIRECT_DATA_ADDRESS, buildIndirectData(data, localIds));
    }
    long instructionCount = 0;
    for (long index = 0; index < (long) groupCounts[0] * groupCounts[1] * groupCounts[2]; index++) {
      var group = new EuThreadGroup(device, program, threadCount, info.sharedBytes(), scratchBytes);
      long[] id = {
        index % groupCounts[0],
        index / groupCounts[0] % groupCounts[1],
        index / groupCounts[0] / groupCounts[1]
      };
      for (int threadIndex = 0; threadIndex < threadCount; threadIndex++) {
        EuThread thread = group.thread(threadIndex);
        for (int axis = 0; axis < id.length; axis++) {
          thread.setDword(0, GROUP_ID_DWORDS[axis], firstGroup[axis] + (int) id[axis]);
        }
        int remaining = size.invocations() - threadIndex * info.simdWidth();
        thread.enableChannels(Math.min(remaining, info.simdWidth()));
        writePayload(thread, threadIndex, data, localIds.get(threadIndex));
      }
      instructionCount += runAndVerifyHeaders(group, threadCount);
    }
    return instructionCount;
  }

  /**
   * Runs {@code group} and verifies that r0 is unchanged. The runtime can preempt a thread at any
   * instruction, and then needs the original r0.
   */
  private long runAndVerifyHeaders(EuThreadGroup group, int threadCount) {
    int[] before = readHeaders(group, threadCount);
    long instructionCount = group.run();
    if (!Arrays.equals(before, readHeaders(group, threadCount))) {
      throw new SimulationException("a compute thread overwrote r0");
    }
    return instructionCount;
  }

  private int[] readHeaders(EuThreadGroup group, int threadCount) {
    int dwords = deviceInfo.registerBytes() / Integer.BYTES;
    int[] headers = new int[threadCount * dwords];
    Arrays.setAll(headers, i -> group.thread(i / dwords).dword(0, i % dwords));
    return headers;
  }

  private void writePayload(
      EuThread thread, int threadIndex, byte[] crossThreadData, byte[] localIds) {
    int registerBytes = deviceInfo.registerBytes();
    if (deviceInfo.has(DeviceFeature.COMPUTE_INLINE_DATA)) {
      thread.setDword(0, 0, INDIRECT_DATA_ADDRESS);
      thread.setDword(0, 2, thread.dword(0, 2) | threadIndex);
      thread.setDword(0, 4, (thread.dword(0, 4) & ~0xff) | threadIndex);
      thread.write(registerBytes, Arrays.copyOf(crossThreadData, info.inlineDataBytes()));
    } else {
      thread.write(registerBytes, localIds);
      thread.write(registerBytes + localIds.length, crossThreadData);
    }
  }

  /**
   * Builds the data that the kernel loads itself: the cross-thread data that is not inline,
   * followed by the local IDs.
   */
  private ByteBuffer buildIndirectData(byte[] crossThreadData, List<byte[]> localIds) {
    int inlineBytes = info.inlineDataBytes();
    int bytes = crossThreadData.length - inlineBytes + localIds.size() * info.localIdBytes();
    ByteBuffer data = ByteBuffer.wrap(PoisonPattern.createBytes(bytes + INDIRECT_DATA_PADDING));
    data.put(crossThreadData, inlineBytes, crossThreadData.length - inlineBytes);
    localIds.forEach(data::put);
    return data.clear().order(ByteOrder.LITTLE_ENDIAN);
  }

  /**
   * Builds the local IDs of {@code thread}: one 16-bit value per lane, padded to full registers,
   * for each of the axes x, y and z that the kernel requests.
   */
  private byte[] buildLocalIds(WorkgroupSize size, int thread) {
    byte[] ids = PoisonPattern.createBytes(info.localIdBytes());
    int axisBytes = Math.max(info.simdWidth() * Short.BYTES, deviceInfo.registerBytes());
    for (int lane = 0; lane < info.simdWidth(); lane++) {
      int index = thread * info.simdWidth() + lane;
      int[] id = {index % size.x(), index / size.x() % size.y(), index / size.x() / size.y()};
      for (int axis = 0; axis < ids.length / axisBytes; axis++) {
        LittleEndian.set(ids, axis * axisBytes + lane * Short.BYTES, Short.BYTES, id[axis]);
      }
    }
    return ids;
  }
}
