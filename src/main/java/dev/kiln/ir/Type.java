package dev.kiln.ir;

/**
 * The type of a value, packed in an int: a bit size and a component count. The operation determines
 * whether the bits are an integer or a float. Only memory, image and barycentric results are
 * vectors.
 */
public final class Type {
  public static final int VOID = 0;
  public static final int BOOL = 1;
  public static final int B8 = 3;
  public static final int B16 = 4;
  public static final int B32 = 5;
  public static final int B64 = 6;
  public static final int MAX_COMPONENTS = 32;

  private static final int SIZE_MASK = 7;
  private static final int COUNT_SHIFT = 3;

  private Type() {}

  /** The scalar type of 1, 8, 16, 32 or 64 bits. */
  public static int ofBits(int bitSize) {
    return bitSize == 1 ? BOOL : Integer.numberOfTrailingZeros(bitSize);
  }

  public static int ofVector(int scalarType, int componentCount) {
    return scalarType | (componentCount - 1) << COUNT_SHIFT;
  }

  public static int scalarType(int type) {
    return type & SIZE_MASK;
  }

  public static int componentCount(int type) {
    return (type >> COUNT_SHIFT) + 1;
  }

  /** The scalar type of half the size. */
  public static int ofHalfSize(int scalarType) {
    return ofBits(bitSize(scalarType) / 2);
  }

  /** Returns the number of bits in one component of {@code type}. */
  public static int bitSize(int type) {
    int scalarType = scalarType(type);
    return scalarType <= BOOL ? scalarType : 1 << scalarType;
  }

  /** Returns the number of bytes in one component of {@code type}, or 0 for a boolean. */
  public static int byteSize(int type) {
    return bitSize(type) / Byte.SIZE;
  }

  /** Returns the number of bytes in all components of {@code type}. */
  public static int totalByteSize(int type) {
    return byteSize(type) * componentCount(type);
  }

  /** Returns a mask of the bits of one component of {@code type}. */
  public static long bitMask(int type) {
    return -1L >>> (Long.SIZE - bitSize(type));
  }

  public static long signExtend(int type, long bits) {
    int unusedBitCount = Long.SIZE - bitSize(type);
    return bits << unusedBitCount >> unusedBitCount;
  }

  /** The type in the text form: {@code void}, {@code b1}, {@code b32} or {@code b32x4}. */
  public static String formatType(int type) {
    if (type == VOID) {
      return "void";
    }
    return "b" + bitSize(type) + (componentCount(type) > 1 ? "x" + componentCount(type) : "");
  }
}
