package dev.kiln.intel.mir;

import static dev.kiln.intel.isa.Operand.NULL;

import dev.kiln.intel.device.DeviceFeature;
import dev.kiln.intel.device.DeviceInfo;
import dev.kiln.intel.device.Erratum;
import dev.kiln.intel.isa.DataType;
import dev.kiln.intel.isa.InstructionControl;
import dev.kiln.intel.isa.Opcode;
import dev.kiln.intel.isa.OpcodeSet;
import dev.kiln.intel.isa.Operand;

/**
 * Legalizes arithmetic instructions: moves immediates to legal operands, copies illegal regions to
 * temporaries, and splits wide instructions. The common case, packed or scalar 32-bit operands,
 * needs no region change.
 */
final class Legalizer {
  private static final int WORD = 2;
  private static final int DWORD = 4;
  private static final int QWORD = 8;

  private final MachineBuilder machine;

  Legalizer(MachineBuilder machine) {
    this.machine = machine;
  }

  void emitLegalized(long control, long destination, long a, long b, long c) {
    if (isLegalDwordInstruction(control, destination, a, b, c)) {
      machine.appendInstruction(control, destination, a, b, c);
    } else {
      legalizeOperands(control, destination, a, b, c);
    }
  }

  /** Returns whether the instruction has the most common form, which needs no change. */
  private boolean isLegalDwordInstruction(long control, long destination, long a, long b, long c) {
    boolean hasIllegalImmediate =
        InstructionControl.isAnyOf(control, OpcodeSet.TERNARY)
            ? Operand.isImmediate(a) || Operand.isImmediate(b) || Operand.isImmediate(c)
            : Operand.isImmediate(a) && !InstructionControl.is(control, Opcode.MOV);
    return !hasIllegalImmediate
        && !InstructionControl.is(control, Opcode.MATH)
        && InstructionControl.execSize(control) * DWORD <= 2 * device().registerBytes()
        && arePackedOrScalarDwords(destination, a, b, c);
  }

  private void legalizeOperands(long control, long destination, long a, long b, long c) {
    Opcode opcode = InstructionControl.opcode(control);
    if (opcode.format() == Opcode.Format.TERNARY) {
      a = Operand.isImmediate(a) && getElementBytes(a) > WORD ? machine.loadConstant(a) : a;
      b = machine.ensureRegister(b);
      c =
          Operand.isImmediate(a) || !acceptsLastImmediate(opcode, c)
              ? machine.ensureRegister(c)
              : c;
    } else if (opcode == Opcode.MATH) {
      a = machine.ensureRegister(a);
      b = machine.ensureRegister(b);
      if (InstructionControl.execSize(control) == 1 && Operand.type(destination) == DataType.HF) {
        widenHalfMath(control, destination, a);
        return;
      }
    } else if (opcode.format() == Opcode.Format.BINARY && Operand.isImmediate(a)) {
      if (!Operand.isImmediate(b) && commutes(opcode, a, b)) {
        emitLegalized(swapOperandControl(control, opcode), destination, b, a, c);
        return;
      }
      a = machine.loadConstant(a);
    }
    if (arePackedOrScalarDwords(destination, a, b, c)) {
      splitInstruction(control, destination, a, b, c);
    } else {
      legalizeRegions(control, destination, a, b, c);
    }
  }

  /**
   * Emits scalar half-float math at the minimum SIMD width, because the hardware has no narrower
   * encoding.
   */
  private void widenHalfMath(long control, long destination, long source) {
    long wide = InstructionControl.withExecSize(control, device().minSimdWidth());
    long results = allocateTemporary(wide, DataType.HF, WORD, 0);
    emitLegalized(wide, results, source, NULL, NULL);
    emitLegalized(createMoveControl(control), destination, Operand.toScalar(results), NULL, NULL);
  }

  private boolean acceptsLastImmediate(Opcode opcode, long operand) {
    boolean integerMad = opcode == Opcode.MAD && !Operand.type(operand).isFloat();
    return getElementBytes(operand) == WORD && (opcode == Opcode.ADD3 || integerMad);
  }

  private static boolean commutes(Opcode opcode, long a, long b) {
    return switch (opcode) {
      case ADD, AND, OR, XOR, AVG, CMP, SEL -> true;
      case MUL -> getElementBytes(b) >= getElementBytes(a);
      default -> false;
    };
  }

  private static long swapOperandControl(long control, Opcode opcode) {
    if (opcode == Opcode.CMP) {
      return InstructionControl.withCondition(
          control, InstructionControl.condition(control).swapOperands());
    }
    return opcode == Opcode.SEL && InstructionControl.isPredicated(control)
        ? control ^ InstructionControl.INVERT
        : control;
  }

  private boolean arePackedOrScalarDwords(long destination, long a, long b, long c) {
    return isPackedOrScalarDword(destination)
        && isPackedOrScalarDword(a)
        && isPackedOrScalarDword(b)
        && isPackedOrScalarDword(c);
  }

  private boolean isPackedOrScalarDword(long operand) {
    return operand == NULL
        || (getElementBytes(operand) == DWORD
            && (Operand.isScalar(operand)
                || (Operand.isPacked(operand) && getSubregisterOffset(operand) == 0)));
  }

  private void legalizeRegions(long control, long destination, long a, long b, long c) {
    boolean raw = isRawMove(control, destination, a);
    if (raw
        && getElementBytes(a) == QWORD
        && !(device().has(DeviceFeature.INT64) && isAligned(destination, a))) {
      for (int half = 0; half < 2; half++) {
        emitLegalized(
            control,
            Operand.selectSubelement(destination, DataType.UD, half),
            Operand.selectSubelement(a, DataType.UD, half),
            NULL,
            NULL);
      }
      return;
    }
    if (raw) {
      // Integer moves are not subject to the alignment restrictions of the float pipe.
      destination = toIntegerType(destination);
      a = toIntegerType(a);
    } else if (device().has(DeviceFeature.FLOAT_REGION_RESTRICTION)
        && Operand.type(destination).isFloat()
        && getElementBytes(a) == 1
        && Operand.isScalar(a)) {
      a = repackSource(control, a, DataType.D, DWORD, 0);
    }
    int minStride =
        raw ? getElementBytes(destination) : computeExecutionBytes(control, destination, a, b, c);
    if (InstructionControl.execSize(control) == 1 || Operand.isNull(destination)) {
      destination =
          Operand.withStride(destination, Math.max(1, minStride / getElementBytes(destination)));
    }
    boolean aligned = needsAlignedSources(control, destination, a, b);
    if (isIllegalDestination(control, destination, a, minStride, aligned)) {
      emitThroughTemporary(
          control, destination, a, b, c, Math.max(minStride, getElementBytes(destination)));
      return;
    }
    // On every generation, source 2 must be aligned with the destination.
    splitInstruction(
        control,
        destination,
        legalizeSource(control, destination, a, 0, aligned),
        legalizeSource(control, destination, b, 1, aligned),
        legalizeSource(control, destination, c, 2, true));
  }

  /** Returns the size of the execution type in bytes, which is the minimum destination stride. */
  private static int computeExecutionBytes(long control, long destination, long a, long b, long c) {
    int widest =
        Math.max(
            Math.max(WORD, getElementBytes(a)), Math.max(getSourceBytes(b), getSourceBytes(c)));
    boolean halfAndInteger =
        InstructionControl.is(control, Opcode.MOV)
            && Operand.type(destination).isFloat() != Operand.type(a).isFloat()
            && (Operand.type(destination) == DataType.HF || Operand.type(a) == DataType.HF);
    return halfAndInteger ? Math.max(widest, DWORD) : widest;
  }

  /**
   * Returns whether each non-scalar source must have the stride and offset of {@code destination}.
   */
  private boolean needsAlignedSources(long control, long destination, long a, long b) {
    if (InstructionControl.is(control, Opcode.MATH)) {
      return true;
    }
    return device().has(DeviceFeature.FLOAT_REGION_RESTRICTION)
        && (Operand.type(destination).isFloat()
            || Math.max(
                    getElementBytes(destination), Math.max(getElementBytes(a), getElementBytes(b)))
                == QWORD);
  }

  private boolean isIllegalDestination(
      long control, long destination, long a, int minStride, boolean aligned) {
    if (!Operand.isVirtual(destination)) {
      return false;
    }
    if (getElementBytes(destination) < minStride) {
      return computeByteStride(destination) != minStride
          || Operand.offset(destination) % minStride != 0;
    }
    if (InstructionControl.execSize(control) == 1) {
      return false;
    }
    if (InstructionControl.isAnyOf(control, OpcodeSet.TERNARY) && Operand.stride(destination) > 2) {
      return true;
    }
    return getSubregisterOffset(destination) != 0
        && ((aligned && !isAligned(destination, a)) || hasSubDwordRestriction(destination, a));
  }

  private void emitThroughTemporary(
      long control, long destination, long a, long b, long c, int stride) {
    DataType type = Operand.type(destination);
    long temporary = allocateTemporary(control, type, stride, 0);
    emitLegalized(control, temporary, a, b, c);
    long move = createMoveControl(control) | (control & MachineInstructionFlags.PHI);
    if (InstructionControl.isPredicated(control)
        && InstructionControl.opcode(control) != Opcode.SEL) {
      move =
          InstructionControl.withPredicate(
              move,
              InstructionControl.predicate(control),
              InstructionControl.has(control, InstructionControl.INVERT),
              InstructionControl.flag(control));
    }
    emitLegalized(
        move,
        destination,
        InstructionControl.execSize(control) == 1 ? Operand.toScalar(temporary) : temporary,
        NULL,
        NULL);
  }

  private long legalizeSource(
      long control, long destination, long source, int index, boolean aligned) {
    if (Operand.isNull(source) || Operand.isImmediate(source)) {
      return source;
    }
    DataType type = Operand.type(source);
    boolean ternary = InstructionControl.isAnyOf(control, OpcodeSet.TERNARY);
    if (type.bytes() == 1 && (index > 0 || ternary)) {
      return repackSource(
          control, source, type.isSignedInteger() ? DataType.W : DataType.UW, WORD, 0);
    }
    if (InstructionControl.execSize(control) == 1) {
      return Operand.toScalar(source);
    }
    if (Operand.isScalar(source)) {
      // Wa_22016140776: half-float math may not broadcast a scalar.
      boolean broadcastsHalf =
          type == DataType.HF
              && InstructionControl.is(control, Opcode.MATH)
              && device().hasErratum(Erratum.SCALAR_HALF_MATH);
      return broadcastsHalf
          ? repackSource(control, source, type, computeByteStride(destination), 0)
          : source;
    }
    if (aligned
        ? !isAligned(destination, source)
        : ternary && (!Operand.isLinear(source) || Operand.stride(source) > 4)) {
      int stride = Math.max(computeByteStride(destination), type.bytes());
      DataType wide = stride > 4 * type.bytes() ? DataType.ofSigned(DWORD) : type;
      return repackSource(control, source, wide, stride, getSubregisterOffset(destination));
    }
    if (hasSubDwordRestriction(destination, source)
        && (index > 0 || !isPackable(destination, source))) {
      return repackSource(control, source, type, index > 0 ? type.bytes() : DWORD, 0);
    }
    return source;
  }

  /** Xe2 packs the first element of each dword of source 0, or its second word into words. */
  private boolean isPackable(long destination, long source) {
    boolean isHighWord =
        getSubregisterOffset(source) == Short.BYTES
            && getElementBytes(source) == Short.BYTES
            && getElementBytes(destination) == Short.BYTES
            && getSubregisterOffset(destination) == 0;
    return computeByteStride(source) <= DWORD && (getSubregisterOffset(source) == 0 || isHighWord);
  }

  /** Returns whether the restriction on packing 8-bit and 16-bit integers applies. */
  private boolean hasSubDwordRestriction(long destination, long source) {
    if (!device().has(DeviceFeature.SUB_DWORD_REGION_RESTRICTION)
        || Operand.type(destination).isFloat()
        || Operand.type(source).isFloat()) {
      return false;
    }
    return computeByteStride(destination) < DWORD
        && getElementBytes(source) < DWORD
        && (computeByteStride(source) >= DWORD
            || (computeByteStride(destination) == 1 && computeByteStride(source) > 1));
  }

  private long repackSource(long control, long source, DataType type, int byteStride, int offset) {
    long temporary = allocateTemporary(control, type, byteStride, offset);
    emitLegalized(
        createMoveControl(control),
        temporary,
        Operand.withModifiers(source, false, false),
        NULL,
        NULL);
    long result =
        InstructionControl.execSize(control) == 1 ? Operand.toScalar(temporary) : temporary;
    return Operand.withModifiers(result, Operand.isNegated(source), Operand.isAbsolute(source));
  }

  private long allocateTemporary(long control, DataType type, int byteStride, int offset) {
    int size = InstructionControl.execSize(control);
    long vreg =
        size == 1
            ? machine.allocateScalar(DataType.ofUnsigned(byteStride))
            : machine.allocateBlock(device().countRegisters(offset + size * byteStride));
    return Operand.addByteOffset(
        Operand.withStride(Operand.withType(vreg, type), byteStride / type.bytes()), offset);
  }

  private static long createMoveControl(long control) {
    long move =
        InstructionControl.of(Opcode.MOV, InstructionControl.execSize(control))
            | (control & InstructionControl.NO_MASK);
    return InstructionControl.withChannelOffset(move, InstructionControl.channelOffset(control));
  }

  /** Appends the instruction, split into as many parts as its widest operand requires. */
  void splitInstruction(long control, long destination, long a, long b, long c) {
    long narrow = control;
    if (InstructionControl.execSize(control) > device().minSimdWidth() / 2) {
      if (InstructionControl.is(control, Opcode.MATH)) {
        narrow =
            InstructionControl.withExecSize(
                control,
                Math.min(InstructionControl.execSize(control), computeMaxMathWidth(control, a)));
      }
      narrow =
          limitExecSize(limitExecSize(limitExecSize(limitExecSize(narrow, destination), a), b), c);
    }
    if (narrow == control) {
      machine.appendInstruction(control, destination, a, b, c);
      return;
    }
    int size = InstructionControl.execSize(control);
    for (int channel = 0; channel < size; channel += InstructionControl.execSize(narrow)) {
      machine.appendInstruction(
          InstructionControl.withChannelOffset(
              narrow, InstructionControl.channelOffset(control) + channel),
          Operand.advanceToChannel(destination, channel),
          Operand.advanceToChannel(a, channel),
          Operand.advanceToChannel(b, channel),
          Operand.advanceToChannel(c, channel));
    }
  }

  private int computeMaxMathWidth(long control, long source) {
    boolean narrow = Operand.type(source) != DataType.F;
    return narrow
        ? device().minSimdWidth()
        : Math.min(InstructionControl.execSize(control), 2 * device().minSimdWidth());
  }

  /**
   * Returns {@code control}, with its execution size halved until {@code operand} spans at most two
   * registers.
   */
  private long limitExecSize(long control, long operand) {
    if (Operand.isScalar(operand) || Operand.isIndirect(operand)) {
      return control;
    }
    int availableBytes = 2 * device().registerBytes() - getSubregisterOffset(operand);
    long narrow = control;
    while (Operand.getAccessedBytes(operand, narrow) > availableBytes) {
      narrow = InstructionControl.withExecSize(narrow, InstructionControl.execSize(narrow) / 2);
    }
    return narrow;
  }

  static boolean isRawMove(long control, long destination, long source) {
    return InstructionControl.is(control, Opcode.MOV)
        && Operand.type(destination) == Operand.type(source)
        && !InstructionControl.has(control, InstructionControl.SATURATE)
        && !InstructionControl.writesFlag(control)
        && !Operand.hasModifier(source);
  }

  private boolean isAligned(long destination, long source) {
    return Operand.isScalar(source)
        || (Operand.isLinear(source)
            && computeByteStride(source) == computeByteStride(destination)
            && getSubregisterOffset(source) == getSubregisterOffset(destination));
  }

  private static long toIntegerType(long operand) {
    return Operand.type(operand).isFloat()
        ? Operand.withType(operand, DataType.ofUnsigned(getElementBytes(operand)))
        : operand;
  }

  private int getSubregisterOffset(long operand) {
    return Operand.isImmediate(operand)
        ? 0
        : Operand.offset(operand) & (device().registerBytes() - 1);
  }

  private static int computeByteStride(long operand) {
    return Operand.stride(operand) * getElementBytes(operand);
  }

  private static int getSourceBytes(long operand) {
    return Operand.isNull(operand) ? 0 : getElementBytes(operand);
  }

  private static int getElementBytes(long operand) {
    return 1 << Operand.typeShift(operand);
  }

  private DeviceInfo device() {
    return machine.device();
  }
}
