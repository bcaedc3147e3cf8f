package dev.kiln.intel.mir;

import dev.kiln.ir.Op;
import dev.kiln.ir.Type;
import dev.kiln.ir.build.IrBuilder;

/**
 * A byte sequence stored in IR values of any bit sizes, which can be extracted in other bit sizes.
 */
public final class ByteRepacker {
  private static final int CAPACITY = (Type.MAX_COMPONENTS + 1) * Long.BYTES;

  private final IrBuilder builder;
  // For each byte, the IR value that contains it and its byte index in that value.
  private final int[] sourceValues = new int[CAPACITY];
  private final byte[] byteIndices = new byte[CAPACITY];
  private int size;

  public ByteRepacker(IrBuilder builder) {
    this.builder = builder;
  }

  public void clear() {
    size = 0;
  }

  public int size() {
    return size;
  }

  public void append(int value) {
    int bytes = getByteSize(value);
    if (bytes == Long.BYTES) {
      append(builder.emit(Op.UNPACK_LOW, value));
      append(builder.emit(Op.UNPACK_HIGH, value));
      return;
    }
    for (int byteIndex = 0; byteIndex < bytes; byteIndex++) {
      sourceValues[size] = value;
      byteIndices[size++] = (byte) byteIndex;
    }
  }

  /** Emits the value of {@code bytes} (1, 2, 4 or 8) bytes starting at {@code position}. */
  public int extractValue(int position, int bytes) {
    int sourceValue = sourceValues[position];
    int byteIndex = byteIndices[position];
    if (byteIndex % bytes == 0 && byteIndex + bytes <= getByteSize(sourceValue)) {
      return extractElement(sourceValue, byteIndex / bytes, bytes);
    }
    int half = bytes / 2;
    int low = extractValue(position, half);
    int high = extractValue(position + half, half);
    if (half > Byte.BYTES) {
      return builder.emit(Op.PACK, low, high);
    }
    int shifted =
        builder.emitWithConstant(Op.SHL, builder.emitConversion(Op.U2U, Type.B16, high), Byte.SIZE);
    return builder.emit(Op.OR, builder.emitConversion(Op.U2U, Type.B16, low), shifted);
  }

  private int extractElement(int sourceValue, int index, int bytes) {
    if (bytes == getByteSize(sourceValue)) {
      return sourceValue;
    }
    if (bytes == Short.BYTES) {
      return builder.emit(index == 0 ? Op.UNPACK_LOW : Op.UNPACK_HIGH, sourceValue);
    }
    int low =
        index == 0 ? sourceValue : builder.emitWithConstant(Op.EXTRACT_U8, sourceValue, index);
    return builder.emitConversion(Op.U2U, Type.B8, low);
  }

  private int getByteSize(int value) {
    return Type.byteSize(builder.ir().type(value));
  }
}
