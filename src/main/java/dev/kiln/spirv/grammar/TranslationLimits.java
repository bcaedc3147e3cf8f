package dev.kiln.spirv.grammar;

import dev.kiln.ir.ShaderException;

/** The size limits of the SPIR-V front end. Each is far above the needs of real shaders. */
public final class TranslationLimits {
  public static final int MAX_MODULE_BYTES = 32 << 20;

  /** The universal limit of the SPIR-V specification on the id bound. */
  public static final int MAX_ID_BOUND = 4_194_303;

  public static final int MAX_TYPE_DEPTH = 255;

  public static final int MAX_VECTOR_COMPONENTS = 1024;

  /** The maximum combined nesting depth of selections, loops and calls. */
  public static final int MAX_NESTING_DEPTH = 4096;

  public static final int MAX_WORKGROUP_INVOCATIONS = 2048;

  /** The maximum number of scalars in one value or in one per-invocation variable. */
  public static final int MAX_SCALAR_COUNT = 1 << 20;

  /** The maximum size of one variable or buffer block, in bytes. */
  public static final int MAX_OBJECT_BYTES = 1 << 30;

  /** The maximum number of words read and scalars created, after inlining. */
  public static final int MAX_STEP_COUNT = 1 << 25;

  public static final int MAX_IR_INSTRUCTIONS = 1 << 22;

  private TranslationLimits() {}

  public static int checkLimit(long count, int maxCount, String description) {
    if (count > maxCount) {
      throw ShaderException.ofLimit(
          "there can be at most " + maxCount + " " + description + ", not " + count);
    }
    return (int) count;
  }

  public static int checkObjectSize(long size) {
    if (size > MAX_OBJECT_BYTES) {
      throw ShaderException.ofLimit(
          "a variable has at least "
              + size
              + " bytes or descriptors, but the limit is "
              + MAX_OBJECT_BYTES);
    }
    return (int) size;
  }
}
