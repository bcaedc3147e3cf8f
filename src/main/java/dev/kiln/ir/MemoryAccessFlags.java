package dev.kiln.ir;

/** The immediate of a memory instruction: its space, alignment and qualifiers. */
public final class MemoryAccessFlags {
  /** The base is a RESOURCE. */
  public static final int UNIFORM = 0;

  /** The base is a RESOURCE. */
  public static final int STORAGE = 1;

  /** The base is a 64-bit address, to which the offset is added as a signed number. */
  public static final int GLOBAL = 2;

  /** Push constants. No base. */
  public static final int PUSH = 3;

  /** Workgroup memory. No base. */
  public static final int SHARED = 4;

  /** The shader's own constant data. No base. */
  public static final int CONSTANT = 5;

  /** An invocation's array; the base is a constant, its index in the metadata's private arrays. */
  public static final int PRIVATE = 6;

  /** The data that a task workgroup passes to its mesh workgroups. No base. */
  public static final int TASK_PAYLOAD = 7;

  /** The access is never merged, eliminated or reordered. */
  public static final int VOLATILE = 1 << 8;

  /** The access is coherent with other invocations on the device. */
  public static final int COHERENT = 1 << 9;

  /** No other resource aliases this one. */
  public static final int RESTRICT = 1 << 10;

  /** The shared variable of an access that may alias any other. */
  public static final int UNKNOWN_VARIABLE = 0;

  /** The largest number of a shared variable. Accesses with different numbers do not alias. */
  public static final int MAX_SHARED_VARIABLE = 31;

  private static final int VARIABLE_SHIFT = 11;
  private static final int SPACE_MASK = 0xf;
  private static final int ALIGNMENT_SHIFT = 4;
  private static final int ALIGNMENT_MASK = 0xf;

  private MemoryAccessFlags() {}

  /** An access whose address is a multiple of {@code alignment}, a power of two. */
  public static int of(int space, int alignment) {
    return withAlignment(space, alignment);
  }

  public static int space(int access) {
    return access & SPACE_MASK;
  }

  /** Returns whether only the invocations of one workgroup can write {@code space}. */
  public static boolean isWorkgroupSpace(int space) {
    return space == SHARED || space == TASK_PAYLOAD;
  }

  public static int alignment(int access) {
    return 1 << (access >> ALIGNMENT_SHIFT & ALIGNMENT_MASK);
  }

  public static int withAlignment(int access, int alignment) {
    int log2Alignment = Math.min(Integer.numberOfTrailingZeros(alignment), ALIGNMENT_MASK);
    return (access & ~(ALIGNMENT_MASK << ALIGNMENT_SHIFT)) | log2Alignment << ALIGNMENT_SHIFT;
  }

  public static int sharedVariable(int access) {
    return access >> VARIABLE_SHIFT & MAX_SHARED_VARIABLE;
  }

  public static int withSharedVariable(int access, int variable) {
    return (access & ~(MAX_SHARED_VARIABLE << VARIABLE_SHIFT)) | variable << VARIABLE_SHIFT;
  }

  public static boolean hasQualifier(int access, int qualifier) {
    return (access & qualifier) != 0;
  }

  public static boolean isVolatileLoad(Ir ir, int inst) {
    return ir.op(inst) == Op.LOAD && hasQualifier(ir.src2(inst), VOLATILE);
  }
}
