package dev.kiln.amber;

import dev.kiln.image.Format;
import dev.kiln.image.Image;
import dev.kiln.image.ImageViewType;
import dev.kiln.tools.exec.ResourceBindings;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.List;

/** A buffer or image of a script. It can grow during parsing, but not during execution. */
final class Buffer {

  final String name;
  ElementType type;
  ImageViewType viewType = ImageViewType.PLANE;
  int width = 1;
  int height = 1;
  int depth = 1;
  int levelCount = 1;
  int sampleCount = 1;

  private final Script script;
  private int elementCount;
  private ByteBuffer storage = ResourceBindings.allocateMemory(0);

  Buffer(Script script, String name, ElementType type) {
    this.script = script;
    this.name = name;
    this.type = type;
  }

  int elementCount() {
    return elementCount;
  }

  int valueCount() {
    return elementCount * type.fields().size();
  }

  /** Grows the buffer to at least {@code count} elements. */
  void reserveElements(long count) {
    if (count > elementCount) {
      script.reserveMemory(name, count - elementCount, type.stride());
      elementCount = (int) count;
    }
  }

  /**
   * Grows the buffer to contain {@code valueCount} scalars of {@code valueType} at byte {@code
   * offset}.
   */
  void reserveValues(ElementType valueType, int offset, int valueCount) {
    long bytes =
        offset + (long) Math.ceilDiv(valueCount, valueType.fields().size()) * valueType.stride();
    reserveElements(Math.ceilDiv(bytes, type.stride()));
  }

  /** Replaces a one-byte element type with {@code newType}, and keeps the element count. */
  void widenElements(ElementType newType) {
    script.reserveMemory(name, (long) elementCount * (newType.stride() - 1), 1);
    type = newType;
  }

  /** Grows the buffer to the size of all mip levels and samples of its image. */
  void reserveImage() {
    reserveElements((long) width * height);
    reserveElements((long) width * height * depth);
    long texels = 0;
    for (int level = 0; level < levelCount; level++) {
      texels +=
          (long) Math.max(1, width >> level)
              * Math.max(1, height >> level)
              * (viewType.isArray() ? depth : Math.max(1, depth >> level));
    }
    reserveElements(texels * sampleCount);
  }

  /** Returns the backing storage, not a copy. */
  ByteBuffer getData() {
    int bytes = elementCount * type.stride();
    if (storage.capacity() < bytes) {
      storage = ResourceBindings.allocateMemory(bytes).put(0, storage, 0, storage.capacity());
    }
    return storage;
  }

  /**
   * Returns a view of {@code size} bytes at {@code offset}. A negative {@code size} extends to the
   * end.
   */
  ByteBuffer sliceRange(int offset, int size) {
    int available = getData().limit() - offset;
    if (available < Math.max(size, 0)) {
      throw new ScriptException(
          "the bound range ends at byte %d, but %s has %d bytes"
              .formatted((long) offset + Math.max(size, 0), name, getData().limit()));
    }
    return getData().slice(offset, size < 0 ? available : size).order(ByteOrder.LITTLE_ENDIAN);
  }

  Image createImageView(int baseLevel) {
    if (baseLevel >= levelCount) {
      throw new ScriptException(
          "mip level %d of %s is out of range [0, %d)".formatted(baseLevel, name, levelCount));
    }
    Format format = type.requireFormat();
    if (format.isWide() && !format.isInteger()) {
      throw ScriptException.ofUnsupported("an image of doubles");
    }
    if (format.bytes() != type.stride()) {
      throw new ScriptException(name + " has padded elements, so it cannot be an image");
    }
    reserveImage();
    return new Image(viewType, format, width, height, depth, levelCount, sampleCount, getData())
        .fromLevel(baseLevel);
  }

  /** Stores {@code values} at byte {@code offset}, growing the buffer if necessary. */
  void writeValues(ElementType valueType, int offset, List<Literal> values) {
    reserveValues(valueType, offset, values.size());
    ByteBuffer data = getData();
    for (int i = 0; i < values.size(); i++) {
      ElementField field = valueType.getField(i);
      field.storeBits(
          field.encodeLiteral(values.get(i)), data, offset + valueType.getElementOffset(i));
    }
  }

  void writeValues(List<Literal> values) {
    writeValues(type, 0, values);
  }

  /** Sets every field of element {@code i} to {@code start + i * step}. */
  void fillSeries(Literal start, Literal step) {
    ByteBuffer data = getData();
    for (ElementField field : type.fields()) {
      double first = start.toDouble();
      double increment = step.toDouble();
      long firstBits = field.encodeLiteral(start);
      long stepBits = field.encodeLiteral(step);
      for (int i = 0; i < elementCount; i++) {
        long stored =
            field.isFloat()
                ? field.encodeFloat(increment == 0 ? first : first + i * increment)
                : firstBits + i * stepBits;
        field.storeBits(stored, data, i * type.stride());
      }
    }
  }

  /** Returns the stored bits of the scalar at {@code valueIndex}. */
  long loadValue(int valueIndex) {
    return type.getField(valueIndex).loadBits(getData(), type.getElementOffset(valueIndex));
  }
}
