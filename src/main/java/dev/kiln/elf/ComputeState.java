package dev.kiln.elf;

/**
 * The state of a compute shader.
 *
 * @param workgroupSize the size of a workgroup
 * @param sharedBytes the shared local memory per workgroup
 * @param localIdDimensions the number of local IDs (x, y, z) that each thread receives, starting at
 *     r1
 * @param derivativeGroup how the code groups invocations into quads; requires no driver action
 */
public record ComputeState(
    WorkgroupSize workgroupSize,
    int sharedBytes,
    int localIdDimensions,
    DerivativeGroup derivativeGroup)
    implements StageState {
  @Override
  public Kind kind() {
    return Kind.COMPUTE;
  }

  /** The grouping of invocations into quads for derivatives. */
  public enum DerivativeGroup implements StoredEnum {
    /** The shader takes no derivatives. */
    NONE(0),
    /** Four consecutive local indices. */
    LINEAR(1),
    /** A 2x2 block of local IDs. */
    QUADS(2);

    private final int code;

    DerivativeGroup(int code) {
      this.code = code;
    }

    @Override
    public int code() {
      return code;
    }
  }
}
