package dev.kiln.intel.select;

import dev.kiln.intel.device.DeviceFeature;
import dev.kiln.intel.isa.DataType;
import dev.kiln.intel.isa.Opcode;
import dev.kiln.intel.isa.Operand;
import dev.kiln.intel.mir.SelectionContext;
import dev.kiln.ir.Ir;
import dev.kiln.ir.Op;
import dev.kiln.ir.Type;

/**
 * Selects conversions, packing and extraction. A result that is narrower than its source keeps the
 * strided layout that the hardware writes, and a truncation only reinterprets the source region.
 */
final class ConversionSelector extends ArithmeticSelector {
  private final FloatControlEmitter floatControl;

  ConversionSelector(SelectionContext selection, FloatControlEmitter floatControl) {
    super(selection);
    this.floatControl = floatControl;
  }

  @Override
  boolean select(int inst, Op op) {
    int a = selection.ir().src0(inst);
    int bytes = Type.byteSize(selection.ir().type(inst));
    switch (op) {
      case I2I, U2U -> selectIntegerResize(inst, op == Op.I2I);
      case I2F, U2F ->
          selectConversion(inst, DataType.ofFloat(bytes), getIntegerSource(a, op == Op.I2F));
      case F2I -> selectConversion(inst, DataType.ofSigned(bytes), modifiers.matchFloatSource(a));
      case F2U -> selectConversion(inst, DataType.ofUnsigned(bytes), modifiers.matchFloatSource(a));
      case F2F -> selectConversion(inst, DataType.ofFloat(bytes), modifiers.matchFloatSource(a));
      case F2F_RTE, F2F_RTZ -> selectRoundingConversion(inst, op == Op.F2F_RTZ);
      case B2I ->
          selectConversion(
              inst,
              DataType.ofSigned(bytes),
              Operand.negate(machine.ensureRegister(values.getSource(a, DataType.D))));
      case B2F -> selectBooleanToFloat(inst);
      case EXTRACT_U8, EXTRACT_I8, EXTRACT_U16, EXTRACT_I16 ->
          selectExtract(inst, op == Op.EXTRACT_I8 || op == Op.EXTRACT_I16);
      case UNPACK_LOW, UNPACK_HIGH -> selectSubelement(inst, op == Op.UNPACK_LOW ? 0 : 1);
      case PACK -> selectPack(inst);
      case PACK_HALF -> selectPackHalf(inst);
      case UNPACK_HALF_LOW, UNPACK_HALF_HIGH ->
          selectUnpackHalf(inst, op == Op.UNPACK_HALF_LOW ? 0 : 1);
      default -> {
        return false;
      }
    }
    return true;
  }

  private void selectIntegerResize(int inst, boolean signed) {
    Ir ir = selection.ir();
    int bytes = Type.byteSize(ir.type(inst));
    if (bytes <= Type.byteSize(ir.type(ir.src0(inst)))) {
      selectSubelement(inst, 0);
    } else {
      selectConversion(
          inst,
          signed ? DataType.ofSigned(bytes) : DataType.ofUnsigned(bytes),
          getIntegerSource(ir.src0(inst), signed));
    }
  }

  private void selectSubelement(int inst, int partIndex) {
    long source = machine.ensureRegister(values.getSource(selection.ir().src0(inst)));
    long location = Operand.selectSubelement(source, values.getStorageType(inst), partIndex);
    if (Operand.stride(location) > 4 || (Operand.isScalar(location) && !values.isUniform(inst))) {
      machine.emitMov(values.allocateResult(inst), location);
    } else {
      values.bindLocation(inst, location);
    }
  }

  /**
   * Returns {@code value} as an integer source. If it extends an 8-bit or 16-bit value, the source
   * reads that directly when the result is equal.
   */
  private long getIntegerSource(int value, boolean signed) {
    long narrow = modifiers.matchNarrowSource(value);
    if (!Operand.isNull(narrow) && (signed || !Operand.type(narrow).isSignedInteger())) {
      return narrow;
    }
    int bytes = Type.byteSize(selection.ir().type(value));
    return values.getSource(value, signed ? DataType.ofSigned(bytes) : DataType.ofUnsigned(bytes));
  }

  private void selectExtract(int inst, boolean signed) {
    int bytes = Type.byteSize(selection.ir().type(inst));
    selectConversion(
        inst,
        signed ? DataType.ofSigned(bytes) : DataType.ofUnsigned(bytes),
        modifiers.matchNarrowSource(inst));
  }

  private void selectConversion(int inst, DataType type, long source) {
    long converted = emitConversion(type, source);
    boolean narrowsToHalf = type == DataType.HF && Operand.type(source).isFloat();
    values.bindLocation(inst, narrowsToHalf ? flushHalfDenormals(converted) : converted);
    // The float pipe cannot read a strided source, so pack it once instead of at each use.
    long result = values.getSource(inst);
    if (type == DataType.HF
        && selection.device.has(DeviceFeature.FLOAT_REGION_RESTRICTION)
        && selection.uses.useCount(inst) > 1
        && Operand.stride(result) > 1) {
      machine.emitMov(values.allocateResult(inst), result);
    }
  }

  private long emitConversion(DataType type, long source) {
    DataType sourceType = Operand.type(source);
    if (Math.max(type.bytes(), sourceType.bytes()) == Long.BYTES
        && (isByteOrHalf(type) || isByteOrHalf(sourceType))) {
      // There is no direct conversion between a 64-bit type and a byte or half-float type.
      DataType narrowType = isByteOrHalf(type) ? type : sourceType;
      DataType intermediateType =
          narrowType.isFloat()
              ? DataType.F
              : narrowType.isSignedInteger() ? DataType.D : DataType.UD;
      return emitConversion(type, emitConversion(intermediateType, source));
    }
    if (sourceType == DataType.HF && type.bytes() == 1) {
      // No stride satisfies both the byte and the half-float conversion restrictions.
      DataType wordType = type.isSignedInteger() ? DataType.W : DataType.UW;
      return Operand.selectSubelement(emitConversion(wordType, source), type, 0);
    }
    boolean halfAndInteger =
        type.isFloat() != sourceType.isFloat()
            && (type == DataType.HF || sourceType == DataType.HF);
    int strideBytes =
        Math.max(
            Math.max(type.bytes(), sourceType.bytes()),
            halfAndInteger ? Integer.BYTES : Short.BYTES);
    long result =
        Operand.selectSubelement(
            machine.allocateTemporary(DataType.ofUnsigned(strideBytes)), type, 0);
    machine.emitMov(result, source);
    return result;
  }

  /**
   * Applies DenormFlushToZero, if it is declared for 16 bits, to {@code half}. A conversion ignores
   * the denormal mode of {@code cr0} for half floats; a multiplication obeys it.
   */
  private long flushHalfDenormals(long half) {
    if (!floatControl.flushesHalfDenormals()) {
      return half;
    }
    long flushed = machine.allocateTemporary(DataType.HF);
    machine.emit(
        Opcode.MUL, flushed, half, Operand.ofImmediate(DataType.HF, Float.floatToFloat16(1)));
    return flushed;
  }

  private static boolean isByteOrHalf(DataType type) {
    return type.bytes() == 1 || type == DataType.HF;
  }

  private void selectRoundingConversion(int inst, boolean toZero) {
    boolean differs = floatControl.roundsToZero() != toZero;
    long source = modifiers.matchFloatSource(selection.ir().src0(inst));
    if (differs) {
      floatControl.emitRoundingMode(toZero);
    }
    selectConversion(inst, DataType.ofFloat(Type.byteSize(selection.ir().type(inst))), source);
    if (differs) {
      floatControl.emitRoundingMode(!toZero);
    }
  }

  private void selectBooleanToFloat(int inst) {
    long booleanSource =
        machine.ensureRegister(modifiers.matchLogicSource(selection.ir().src0(inst)));
    switch (selection.ir().type(inst)) {
      case Type.B32 ->
          machine.emit(
              Opcode.AND,
              values.allocateResult(inst),
              booleanSource,
              Operand.ofUd(Float.floatToRawIntBits(1)));
      case Type.B16 ->
          machine.emit(
              Opcode.AND,
              values.allocateResult(inst),
              Operand.selectSubelement(booleanSource, DataType.UW, 0),
              Operand.ofUw(Float.floatToFloat16(1)));
      default ->
          selectConversion(
              inst,
              DataType.DF,
              Operand.negate(
                  machine.ensureRegister(values.getSource(selection.ir().src0(inst), DataType.D))));
    }
  }

  private void selectPack(int inst) {
    Ir ir = selection.ir();
    DataType half = values.getStorageType(ir.src0(inst));
    long low = values.getSource(ir.src0(inst));
    long high = values.getSource(ir.src1(inst));
    if (values.isUniform(inst) && half == DataType.UD && isAlignedScalarQword(low, high)) {
      values.bindLocation(inst, Operand.withType(low, DataType.UQ));
      return;
    }
    long result = values.allocateResult(inst);
    emitPackedHalf(result, 0, ir.src0(inst));
    emitPackedHalf(result, 1, ir.src1(inst));
  }

  /** Writes {@code value} to half {@code index} of {@code result}, a pair of bytes one by one. */
  private void emitPackedHalf(long result, int index, int value) {
    Ir ir = selection.ir();
    if (ir.op(value) == Op.PACK
        && ir.type(value) == Type.B16
        && selection.uses.useCount(value) == 1) {
      for (int i = 0; i < 2; i++) {
        machine.emitMov(
            Operand.selectSubelement(result, DataType.UB, 2 * index + i),
            values.getSource(ir.operand(value, i)));
      }
    } else {
      machine.emitMov(
          Operand.selectSubelement(result, values.getStorageType(value), index),
          values.getSource(value));
    }
  }

  /**
   * Returns whether the dwords {@code low} and {@code high} already form a scalar that the device
   * can read as a 64-bit operand, as in push constants and in the response of a block load.
   */
  private boolean isAlignedScalarQword(long low, long high) {
    return selection.device.has(DeviceFeature.INT64)
        && Operand.isVirtual(low)
        && Operand.isScalar(low)
        && Operand.offset(low) % Long.BYTES == 0
        && high == Operand.addByteOffset(low, Integer.BYTES);
  }

  private void selectPackHalf(int inst) {
    long low = machine.ensureRegister(modifiers.matchFloatSource(selection.ir().src0(inst)));
    long high = modifiers.matchFloatSource(selection.ir().src1(inst));
    long result = values.allocateResult(inst);
    writeHalf(result, 0, low);
    if (Operand.isImmediate(high) && Operand.immediateBits(high) == 0) {
      machine.emitMov(Operand.selectSubelement(result, DataType.UW, 1), Operand.ofUw(0));
    } else {
      writeHalf(result, 1, machine.ensureRegister(high));
    }
  }

  /** Converts the float {@code source} into half {@code index} of the dword {@code result}. */
  private void writeHalf(long result, int index, long source) {
    if (floatControl.flushesHalfDenormals()) {
      long half = flushHalfDenormals(emitConversion(DataType.HF, source));
      machine.emitMov(
          Operand.selectSubelement(result, DataType.UW, index),
          Operand.selectSubelement(half, DataType.UW, 0));
    } else {
      machine.emitMov(Operand.selectSubelement(result, DataType.HF, index), source);
    }
  }

  private void selectUnpackHalf(int inst, int partIndex) {
    long packed = machine.ensureRegister(values.getSource(selection.ir().src0(inst)));
    selectConversion(
        inst,
        DataType.F,
        flushHalfDenormals(Operand.selectSubelement(packed, DataType.HF, partIndex)));
  }
}
