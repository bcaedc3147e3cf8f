package dev.kiln.tools.fakegpu;

/**
 * The state that earlier commands programmed for a walker.
 *
 * @param descriptorTable on Xe-LP, the offset of the interface descriptors in dynamic state
 * @param scratch dword 1 of {@code MEDIA_VFE_STATE} or {@code CFE_STATE}
 * @param computeMode the low half of dword 1 of {@code STATE_COMPUTE_MODE}
 */
record StreamerState(
    long generalBase,
    long surfaceBase,
    long dynamicBase,
    long indirectBase,
    long instructionBase,
    long bindlessBase,
    long bindingTableBase,
    long descriptorTable,
    long scratch,
    long computeMode) {

  /** Converts the fields of {@code struct pipeline_state} in {@code fake_gpu.h}. */
  static StreamerState of(long[] fields) {
    return new StreamerState(
        fields[0], fields[1], fields[2], fields[3], fields[4], fields[5], fields[6], fields[7],
        fields[8], fields[9]);
  }
}
