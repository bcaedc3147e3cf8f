package dev.kiln.intel.device;

/** A hardware bug that generated code must work around. */
public enum Erratum {
  /** Wa_14010017096: a thread that wrote the accumulator clears it before it ends. */
  ACCUMULATOR_AT_END,
  /** Wa_14013672992: the send that ends a thread waits for every in-order instruction. */
  WAIT_AT_END,
  /** Wa_14015360517: the first instruction of a thread must have an enabled channel. */
  EMPTY_FIRST_MASK,
  /** Wa_22013689345: some writes to buffers need a fence before the thread ends. */
  FENCE_AT_END,
  /** Every write to shared memory needs a fence before the thread ends. */
  SHARED_WRITE_AT_END,
  /** Wa_1807084924: every data port write needs a fence before the thread ends. */
  PORT_WRITE_AT_END,
  /** Wa_14014063774: a shared memory fence must first wait for the in-flight loads. */
  SHARED_FENCE_WITH_LOADS,
  /** Wa_16013338947: a valid instruction follows the send that ends a thread. */
  FETCH_PAST_END,
  /**
   * Wa_14018126777: two sources in the same register depend on the entire register, not only on
   * their own bytes.
   */
  SOURCES_IN_ONE_REGISTER,
  /** A write to the address register can be reordered before an earlier read of it in any pipe. */
  ADDRESS_OVERWRITE,
  /** A write to the address register can be reordered before an earlier send's read of it. */
  DESCRIPTOR_OVERWRITE,
  /** Wa_16012061344: the source operand cache can be stale after a branch or a predicated load. */
  STALE_SOURCES,
  /** Wa_16012292205: the instruction after an indirect read waits for it. */
  AFTER_INDIRECT_READ,
  /**
   * Wa_14019028097, on Meteor Lake and Arrow Lake: a send's response must not share a register with
   * the data of other lanes.
   */
  SHARED_RESPONSE,
  /**
   * Wa_18035690555: a multiplication can incorrectly reuse source 1 of the previous instruction.
   */
  STALE_MULTIPLIER,
  /** Wa_18023229625: on fused EUs, a {@code dpas} of 8 rows can reuse a stale copy of source 1. */
  STALE_MATRIX,
  /** Wa_22016140776: half-float {@code math} cannot broadcast a scalar. */
  SCALAR_HALF_MATH,
  /** HSD 22020521218: a {@code while} immediately after another branch can be mispredicted. */
  BRANCH_BEFORE_WHILE,
  /** The sampler's {@code ld} and {@code ld_lz} messages fail without a header. */
  HEADERLESS_FETCH,
  /**
   * Wa_18019110168: a fragment shader receives incorrect per-primitive data if the mesh shader
   * writes clip or cull distances.
   */
  PRIMITIVE_DATA_WITH_DISTANCES,
  /** A cached write to an unbound sparse page can be read back from the last-level cache. */
  CACHED_SPARSE_WRITE
}
