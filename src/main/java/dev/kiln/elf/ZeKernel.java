package dev.kiln.elf;

import java.util.List;

/**
 * A kernel's entry in a zebin's {@code .ze_info}. Enumerated values are kept as strings, because
 * Intel adds new ones with each release; an absent value is the empty string.
 *
 * @param simdWidth the lanes per thread
 * @param registers the required size of the register file
 * @param sharedBytes the shared local memory, excluding that of its arguments
 * @param barriers the number of barriers that it uses
 * @param requiredSize the workgroup size that it was compiled for, if any
 * @param localIdBytes the size of each thread's local IDs, which start at r1
 * @param inlineDataBytes the size of the cross-thread data in the register after the local IDs; 0
 *     on Xe-LP, where all of it is delivered in registers
 * @param skipLocalIdLoadOffset the start offset of a thread if the hardware generates its local IDs
 * @param arguments the contents of the cross-thread data and the tables
 * @param memoryBuffers the private and scratch memory
 * @param inlineSamplers the samplers that the kernel declares
 */
public record ZeKernel(
    int simdWidth,
    int registers,
    int sharedBytes,
    int barriers,
    WorkgroupSize requiredSize,
    int localIdBytes,
    int inlineDataBytes,
    int skipLocalIdLoadOffset,
    List<Argument> arguments,
    List<MemoryBuffer> memoryBuffers,
    List<InlineSampler> inlineSamplers) {
  /** The value of an index or offset that the file omits. */
  public static final int ABSENT = -1;

  /** Copies the lists. */
  public ZeKernel {
    arguments = List.copyOf(arguments);
    memoryBuffers = List.copyOf(memoryBuffers);
    inlineSamplers = List.copyOf(inlineSamplers);
  }

  /** The size of the cross-thread data, which the loader rounds up to 32 bytes. */
  public int crossThreadBytes() {
    int end = arguments.stream().mapToInt(a -> a.offset() + a.size()).max().orElse(0);
    return Math.ceilDiv(end, 32) * 32;
  }

  /**
   * One entry of {@code payload_arguments}.
   *
   * @param type the argument type, such as {@code arg_bypointer}, {@code arg_byvalue} or {@code
   *     group_count}
   * @param offset the byte offset in the cross-thread data
   * @param size the size in the cross-thread data, or 0 if it is only in a table
   * @param index the kernel argument that it belongs to, or {@link #ABSENT}
   * @param addressMode {@code stateless}, {@code stateful}, {@code bindless} or {@code slm}
   * @param addressSpace {@code global}, {@code constant}, {@code local}, {@code image} or {@code
   *     sampler}
   * @param sourceOffset the byte offset within an argument passed by value
   * @param bindingTableIndex its binding-table index, or {@link #ABSENT}
   * @param samplerIndex its sampler-table index, or {@link #ABSENT}
   * @param sharedAlignment the alignment of an argument in shared local memory
   */
  public record Argument(
      String type,
      int offset,
      int size,
      int index,
      String addressMode,
      String addressSpace,
      int sourceOffset,
      int bindingTableIndex,
      int samplerIndex,
      int sharedAlignment) {}

  /**
   * One entry of {@code per_thread_memory_buffers}.
   *
   * @param type {@code scratch} or {@code global}
   * @param usage {@code private_space}, {@code spill_fill_space} or {@code single_space}
   * @param size bytes for each thread, or for each lane if {@code perLane}
   * @param slot which of the two scratch spaces it is
   * @param perLane whether {@code size} counts one lane
   */
  public record MemoryBuffer(String type, String usage, int size, int slot, boolean perLane) {}

  /**
   * One entry of {@code inline_samplers}.
   *
   * @param index its entry in the sampler table
   * @param addressMode such as {@code clamp_edge} or {@code repeat}
   * @param filterMode {@code nearest} or {@code linear}
   * @param normalized whether coordinates run from 0 to 1
   */
  public record InlineSampler(
      int index, String addressMode, String filterMode, boolean normalized) {}
}
