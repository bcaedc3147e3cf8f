package dev.kiln.tools.interpreter;

import dev.kiln.image.Format;
import dev.kiln.image.Image;
import dev.kiln.ir.Op;
import dev.kiln.ir.Type;
import dev.kiln.tools.exec.Descriptor;
import dev.kiln.tools.exec.ResourceBindings;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Executes storage-image loads, stores and atomics. Float and 32-bit channels keep their error
 * bounds; in other channels, a byte is defined if it is equal at both ends of the interval.
 */
final class StorageImageExecutor {
  private static final int TEXEL_COMPONENT_COUNT = TextureExecutor.TEXEL_COMPONENT_COUNT;
  private static final int FIRST_DATA_OPERAND = 5;
  private static final int MAX_TEXEL_BYTES = 32;

  /** The relative error allowed to shader code that converts a packed format. */
  private static final double CONVERSION_ERROR = 0x1p-21;

  private static final Set<Format> HALF_FORMATS =
      Set.of(Format.R16_SFLOAT, Format.R16G16_SFLOAT, Format.R16G16B16A16_SFLOAT);

  private record Texel(Format format, ShadowMemory memory, int offset) {
    boolean isUnconverted() {
      return format.bytes() == format.channels().size() * getComponentBytes();
    }

    boolean isHalfFloat() {
      return HALF_FORMATS.contains(format);
    }

    int getComponentBytes() {
      return format.isWide() ? Long.BYTES : Integer.BYTES;
    }
  }

  private final Subgroup subgroup;
  private final ScalarOperation conversion = new ScalarOperation(0, true);

  StorageImageExecutor(Subgroup subgroup) {
    this.subgroup = subgroup;
  }

  void executeLoad(InstructionSnapshot inst, int lane) {
    Texel texel = resolveTexel(inst, lane, false);
    List<LaneValue> values =
        texel == null ? List.of() : readTexel(texel, subgroup.createAccessor(lane));
    TextureExecutor.setTexelResult(subgroup, inst, lane, values);
  }

  void executeStore(InstructionSnapshot inst, int lane) {
    Texel texel = resolveTexel(inst, lane, true);
    if (texel == null) {
      return;
    }
    ShadowMemory.Accessor accessor = subgroup.createAccessor(lane);
    LaneValue[] data = new LaneValue[TEXEL_COMPONENT_COUNT];
    boolean isDefined = !LaneVector.hasLane(subgroup.indeterminateMask, lane);
    Arrays.setAll(
        data,
        i -> subgroup.readOperand(inst, FIRST_DATA_OPERAND + i, lane).withDefinedness(isDefined));
    if (texel.isUnconverted()) {
      for (int i = 0; i < texel.format.channels().size(); i++) {
        texel.memory.store(
            texel.offset + i * texel.getComponentBytes(),
            texel.getComponentBytes(),
            data[i],
            accessor);
      }
      return;
    }
    if (texel.isHalfFloat() && subgroup.tracker.isEnabled()) {
      for (int i = 0; i < texel.format.channels().size(); i++) {
        texel.memory.store(
            texel.offset + i * Short.BYTES,
            Short.BYTES,
            convertFloat(Type.B16, Type.B32, data[i]),
            accessor);
      }
      return;
    }
    boolean hasTightBounds =
        texel.format.channels().stream()
            .map(channel -> data[channel.component()])
            .allMatch(value ->
                value.isExact()
                    || (!texel.format.isInteger() && value.getAbsoluteError() < 0x1p-8));
    ByteBuffer packed = packTexel(texel.format, data, 0);
    ByteBuffer lowerBound = packTexel(texel.format, data, -1);
    ByteBuffer upperBound = packTexel(texel.format, data, 1);
    // The low byte of a channel can wrap around, so it is undefined if the byte above it varies.
    boolean isHigherByteConstant = true;
    for (int i = texel.format.bytes() - 1; i >= 0; i--) {
      boolean isConstant = lowerBound.get(i) == upperBound.get(i);
      LaneValue value =
          LaneValue.of(Byte.toUnsignedInt(packed.get(i)))
              .withDefinedness(hasTightBounds && isConstant && isHigherByteConstant);
      texel.memory.store(texel.offset + i, 1, value, accessor);
      isHigherByteConstant = isConstant;
    }
  }

  void executeAtomic(InstructionSnapshot inst, int lane) {
    Texel texel = resolveTexel(inst, lane, true);
    subgroup.setResult(
        inst,
        0,
        lane,
        texel == null
            ? LaneValue.UNKNOWN
            : AtomicExecutor.executeAtomic(subgroup, inst, lane, texel.memory, texel.offset));
  }

  private static ByteBuffer packTexel(Format format, LaneValue[] data, int direction) {
    int[] dwords = new int[2 * TEXEL_COMPONENT_COUNT];
    for (int i = 0; i < data.length; i++) {
      LaneValue value = data[i];
      double perturbed =
          value.asFloat() + direction * Math.max(value.getAbsoluteError(), Double.MIN_VALUE);
      boolean isUnperturbed = value.isExact() || direction == 0;
      dwords[i] = isUnperturbed ? value.asInt() : Float.floatToRawIntBits((float) perturbed);
    }
    ByteBuffer bytes = ResourceBindings.allocateMemory(MAX_TEXEL_BYTES);
    format.pack(dwords, bytes, 0);
    return bytes;
  }

  /** Format conversion ignores the shader's float controls. */
  private LaneValue convertFloat(int type, int source, LaneValue value) {
    conversion.setOperation(Op.F2F, type, source, 0);
    conversion.bits[0] = value.bits();
    conversion.errorBounds[0] = value.errorBound();
    conversion.computeResult();
    return new LaneValue(conversion.result, conversion.errorBound);
  }

  private List<LaneValue> readTexel(Texel texel, ShadowMemory.Accessor accessor) {
    Format format = texel.format;
    int unit =
        texel.isUnconverted() ? texel.getComponentBytes() : texel.isHalfFloat() ? Short.BYTES : 1;
    ByteBuffer bytes = ResourceBindings.allocateMemory(MAX_TEXEL_BYTES);
    List<LaneValue> rawValues = new ArrayList<>();
    for (int byteOffset = 0; byteOffset < format.bytes(); byteOffset += unit) {
      rawValues.add(texel.memory.load(texel.offset + byteOffset, unit, accessor));
      ShadowMemory.writeBits(bytes, byteOffset, unit, rawValues.getLast().bits());
    }
    int[] dwords = format.unpack(bytes, 0);
    boolean hasTightBounds = rawValues.stream().allMatch(LaneValue::isExact);
    List<LaneValue> values = new ArrayList<>();
    for (int i = 0; i < TEXEL_COMPONENT_COUNT; i++) {
      float floatValue = Float.intBitsToFloat(dwords[i]);
      if (texel.isUnconverted()) {
        values.add(
            i < rawValues.size()
                ? rawValues.get(i)
                : LaneValue.of(dwords[format.isWide() ? 2 * i : i]));
      } else if (texel.isHalfFloat()) {
        values.add(
            i < rawValues.size()
                ? convertFloat(Type.B32, Type.B16, rawValues.get(i))
                : LaneValue.of(dwords[i]));
      } else if (format.isInteger() || floatValue == Math.rint(floatValue)) {
        values.add(LaneValue.of(dwords[i]).withDefinedness(hasTightBounds));
      } else {
        values.add(
            LaneValue.ofFloat(floatValue, Math.abs(floatValue) * CONVERSION_ERROR)
                .withDefinedness(hasTightBounds));
      }
    }
    return values;
  }

  private @Nullable Texel resolveTexel(InstructionSnapshot inst, int lane, boolean isWrite) {
    if (isWrite && LaneVector.hasLane(subgroup.helperMask, lane)) {
      return null;
    }
    LaneValue handle = subgroup.readOperand(inst, 0, lane);
    Descriptor descriptor = subgroup.group.descriptors.findDescriptor(handle);
    ShadowMemory memory = subgroup.group.descriptors.findMemory(handle);
    Image image = descriptor == null ? null : descriptor.image();
    if (image == null || memory == null) {
      subgroup.tracker.reportUndefinedBehavior("a descriptor array index is out of bounds");
      return null;
    }
    TextureExecutor.checkViewType(subgroup, inst, image);
    int[] coordinates = new int[FIRST_DATA_OPERAND - 1];
    for (int i = 0; i < coordinates.length; i++) {
      LaneValue coordinate = subgroup.readOperand(inst, 1 + i, lane);
      coordinates[i] = coordinate.asInt();
      // An out-of-range sample index has undefined behavior.
      if (!coordinate.isExact()
          || (i == coordinates.length - 1 && coordinate.bits() >= image.samples())) {
        if (isWrite) {
          memory.markAllRaced();
        }
        return null;
      }
    }
    int offset = image.offsetOf(coordinates, 0, coordinates[3]);
    return offset < 0 ? null : new Texel(image.format(), memory, offset);
  }
}
