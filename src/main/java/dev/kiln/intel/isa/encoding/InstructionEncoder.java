package dev.kiln.intel.isa.encoding;

import static dev.kiln.intel.isa.Bitfield.encodeField;
import static dev.kiln.intel.isa.Bitfield.mask;
import static dev.kiln.intel.isa.Bitfield.withField;
import static dev.kiln.intel.isa.EncodingPreconditions.require;
import static dev.kiln.intel.isa.InstructionControl.has;

import dev.kiln.intel.device.DeviceFeature;
import dev.kiln.intel.device.DeviceInfo;
import dev.kiln.intel.isa.Arf;
import dev.kiln.intel.isa.Bitfield;
import dev.kiln.intel.isa.ConditionalModifier;
import dev.kiln.intel.isa.DataType;
import dev.kiln.intel.isa.EncodingFields;
import dev.kiln.intel.isa.InstructionControl;
import dev.kiln.intel.isa.MachineInstructionList;
import dev.kiln.intel.isa.Opcode;
import dev.kiln.intel.isa.Operand;
import dev.kiln.intel.isa.Predicate;
import dev.kiln.intel.isa.SplitBitfield;
import dev.kiln.intel.isa.Swsb;
import dev.kiln.intel.isa.Systolic;

/**
 * Builds the 128-bit encoding of one instruction without changing it. A value that does not fit in
 * its field is rejected, never truncated. Branch targets and the scoreboard field are encoded as
 * zero.
 */
final class InstructionEncoder {
  private final DeviceInfo device;
  private final EncodingLayout layout;
  private final SwsbFormat swsbFormat;
  private final OperandEncoder operands;
  private final int[] predicateCodes;
  private long low;
  private long high;

  InstructionEncoder(DeviceInfo device) {
    this.device = device;
    layout = EncodingLayout.of(device.encoding());
    swsbFormat = SwsbFormat.of(device.encoding());
    operands = new OperandEncoder(device);
    predicateCodes = new int[Predicate.values().length];
    for (Predicate predicate : Predicate.values()) {
      predicateCodes[predicate.ordinal()] = layout.predicates().indexOf(predicate);
    }
  }

  long low() {
    return low;
  }

  long high() {
    return high;
  }

  void encode(MachineInstructionList code, int inst) {
    long control = code.control(inst);
    Opcode opcode = InstructionControl.opcode(control);
    require(opcode.isSupportedBy(device), "opcode %s is not supported on %s", opcode, device);
    low = encodeHeader(opcode, control);
    high = 0;
    switch (opcode.format()) {
      case SYNC, UNARY -> encodeUnary(code, inst, control);
      case BINARY -> encodeBinary(code, inst, control);
      case TERNARY -> encodeTernary(code, inst, control);
      case SYSTOLIC -> encodeSystolic(code, inst, control);
      case SEND -> encodeSend(code, inst, control);
      case JUMP, JUMP_AND_JOIN -> encodeBranch(opcode, control, code.destination(inst));
      case RETURN ->
          high =
              encodeField(
                  EncodingFields.SRC0,
                  (int)
                      encodeField(
                          EncodingFields.SOURCE_REGISTER,
                          operands.encodeRegister(code.source(inst, 0))));
      case NO_OPERANDS, PSEUDO -> {}
    }
  }

  /** Returns the scoreboard field, which has the same position in a compacted instruction. */
  long encodeSwsb(long control, int swsb) {
    if (swsb == Swsb.NONE) {
      return 0;
    }
    int swsbBits = swsbFormat.encode(InstructionControl.opcode(control), swsb);
    require(
        swsbBits != SwsbFormat.INVALID,
        "the scoreboard annotation with distance %d and token %d cannot be encoded for this opcode",
        Swsb.distance(swsb),
        Swsb.token(swsb));
    return (long) swsbBits << layout.swsb();
  }

  private long encodeHeader(Opcode opcode, long control) {
    long header =
        opcode.encoding()
            | (long) InstructionControl.execSizeCode(control) << layout.execSize()
            | encodeField(EncodingFields.NO_MASK, has(control, InstructionControl.NO_MASK))
            | encodeField(EncodingFields.ATOMIC, has(control, InstructionControl.ATOMIC));
    return InstructionControl.hasChannelSelection(control)
        ? header | encodeChannelSelection(control)
        : header;
  }

  private long encodeChannelSelection(long control) {
    int predicate = predicateCodes[InstructionControl.predicate(control).ordinal()];
    int offset = InstructionControl.channelOffset(control);
    require(
        predicate >= 0,
        "predicate %s is not supported on %s",
        InstructionControl.predicate(control),
        device);
    require(
        InstructionControl.flag(control) < 2 * device.flagRegisterCount(),
        "flag subregister %d is out of range [0, %d)",
        InstructionControl.flag(control),
        2 * device.flagRegisterCount());
    require(
        Integer.numberOfTrailingZeros(offset) >= layout.channelShift(),
        "channel offset %d is not a multiple of %d",
        offset,
        1 << layout.channelShift());
    return encodeField(layout.predicate(), predicate)
        | encodeField(layout.flag(), InstructionControl.flag(control))
        | encodeField(layout.channelOffset(), offset >> layout.channelShift())
        | encodeField(EncodingFields.PREDICATE_INVERT, has(control, InstructionControl.INVERT));
  }

  private void encodeUnary(MachineInstructionList code, int inst, long control) {
    long source = code.source(inst, 0);
    encodeDestination(control, code.destination(inst));
    low |= encodeField(EncodingFields.SRC0_TYPE, Operand.typeEncoding(source));
    if (!Operand.isImmediate(source)) {
      encodeSource0(source);
      return;
    }
    low |= mask(EncodingFields.SRC0_IMMEDIATE);
    if (Operand.type(source).bytes() == Long.BYTES) {
      require(
          high == 0,
          "conditional modifier %s cannot be encoded with a 64-bit immediate",
          InstructionControl.condition(control));
      high = Long.rotateLeft(code.immediate64(inst), Integer.SIZE);
    } else {
      high |= encodeField(EncodingFields.IMMEDIATE, OperandEncoder.encodeImmediate(source));
    }
  }

  private void encodeBinary(MachineInstructionList code, int inst, long control) {
    long first = code.source(inst, 0);
    long second = code.source(inst, 1);
    encodeDestination(control, code.destination(inst));
    low |= encodeField(EncodingFields.SRC0_TYPE, Operand.typeEncoding(first));
    encodeSource0(first);
    high |= encodeField(EncodingFields.SRC1_TYPE, Operand.typeEncoding(second));
    if (Operand.isImmediate(second)) {
      require(
          Operand.type(second).bytes() < Long.BYTES,
          "source 1 is an immediate of type %s, but only mov accepts 64 bits",
          Operand.type(second));
      require(
          !Operand.hasModifier(second),
          "source 1 is an immediate and cannot have a source modifier");
      low |= mask(EncodingFields.LAST_IMMEDIATE);
      high |= encodeField(EncodingFields.IMMEDIATE, OperandEncoder.encodeImmediate(second));
    } else {
      require(
          !operands.hasOddByte(second),
          "source 1 has byte offset %d, but the offset must be even",
          Operand.offset(second));
      high |=
          encodeField(EncodingFields.SRC1, operands.encodeSource(second))
              | encodeField(EncodingFields.SRC1_ABSOLUTE, Operand.isAbsolute(second))
              | encodeField(EncodingFields.SRC1_NEGATE, Operand.isNegated(second));
    }
  }

  private void encodeDestination(long control, long destination) {
    low |=
        encodeResultOptions(control)
            | encodeField(EncodingFields.OPTION, operands.hasOddByte(destination))
            | encodeField(EncodingFields.DST_INDIRECT, Operand.isIndirect(destination))
            | encodeField(EncodingFields.DST_TYPE, Operand.typeEncoding(destination))
            | encodeField(
                EncodingFields.DST_STRIDE,
                OperandEncoder.encodeHorizontalStride(Operand.linearStrideCode(destination)))
            | encodeField(EncodingFields.DST_REGISTER, operands.encodeRegister(destination));
    high |= encodeField(EncodingFields.FUNCTION, encodeFunction(control));
  }

  private long encodeResultOptions(long control) {
    boolean accumulate =
        has(control, InstructionControl.ACCUMULATOR_WRITE)
            && device.has(DeviceFeature.ACCUMULATOR_WRITE);
    return encodeField(EncodingFields.SATURATE, has(control, InstructionControl.SATURATE))
        | encodeField(EncodingFields.OPTION, accumulate);
  }

  private static int encodeFunction(long control) {
    Opcode opcode = InstructionControl.opcode(control);
    if (opcode == Opcode.MATH) {
      require(
          InstructionControl.condition(control) == ConditionalModifier.NONE,
          "math cannot have the conditional modifier %s",
          InstructionControl.condition(control));
      return InstructionControl.mathFunction(control).encoding();
    }
    return opcode == Opcode.SYNC
        ? InstructionControl.syncFunction(control).encoding()
        : InstructionControl.condition(control).encoding();
  }

  private void encodeSource0(long source) {
    low |= encodeSource0Modifiers(source);
    high |= encodeField(EncodingFields.SRC0, operands.encodeSource(source));
  }

  private static long encodeSource0Modifiers(long source) {
    return encodeField(EncodingFields.SRC0_ABSOLUTE, Operand.isAbsolute(source))
        | encodeField(EncodingFields.SRC0_NEGATE, Operand.isNegated(source));
  }

  private void encodeTernary(MachineInstructionList code, int inst, long control) {
    long destination = code.destination(inst);
    DataType type = Operand.type(destination);
    int stride = Operand.stride(destination);
    require(
        stride == 1 || stride == 2,
        "the ternary destination has stride %d, but must have stride 1 or 2",
        stride);
    low |=
        encodeResultOptions(control)
            | encodeField(EncodingFields.TERNARY_FLOAT, type.isFloat())
            | encodeField(EncodingFields.TERNARY_DST_TYPE, type.encoding())
            | encodeField(EncodingFields.TERNARY_DST_STRIDE, stride - 1)
            | encodeField(EncodingFields.DST_REGISTER, operands.encodeTernaryRegister(destination));
    encodeTernarySource0(code.source(inst, 0), type);
    encodeTernarySource1(code.source(inst, 1), type);
    encodeTernarySource2(code.source(inst, 2), type);
    if (InstructionControl.opcode(control) == Opcode.BFN) {
      encodeTruthTable(control);
    } else {
      high |=
          encodeField(EncodingFields.FUNCTION, InstructionControl.condition(control).encoding());
    }
  }

  private void encodeTernarySource0(long source, DataType resultType) {
    int vertical = OperandEncoder.encodeTernaryVerticalStride(source);
    low |=
        encodeSource0Modifiers(source)
            | encodeField(EncodingFields.TERNARY_SRC0_TYPE, encodeTernaryType(source, resultType))
            | encodeField(EncodingFields.SRC0_IMMEDIATE, Operand.isImmediate(source))
            | encodeField(EncodingFields.TERNARY_SRC0_VERTICAL_LOW, vertical)
            | encodeField(EncodingFields.TERNARY_SRC0_VERTICAL_HIGH, vertical >> 1);
    high |=
        encodeField(
            EncodingFields.TERNARY_SRC0,
            operands.encodeTernarySource(source, Operand.horizontalCode(source)));
  }

  private void encodeTernarySource1(long source, DataType resultType) {
    require(!Operand.isImmediate(source), "a ternary source 1 cannot be an immediate");
    int vertical = OperandEncoder.encodeTernaryVerticalStride(source);
    high |=
        encodeField(EncodingFields.TERNARY_SRC1_TYPE, encodeTernaryType(source, resultType))
            | encodeField(EncodingFields.TERNARY_SRC1_ABSOLUTE, Operand.isAbsolute(source))
            | encodeField(EncodingFields.TERNARY_SRC1_NEGATE, Operand.isNegated(source))
            | encodeField(EncodingFields.TERNARY_SRC1_VERTICAL_LOW, vertical)
            | encodeField(EncodingFields.TERNARY_SRC1_VERTICAL_HIGH, vertical >> 1)
            | encodeField(
                EncodingFields.TERNARY_SRC1,
                operands.encodeTernarySource(source, Operand.horizontalCode(source)));
  }

  private void encodeTernarySource2(long source, DataType resultType) {
    require(Operand.isLinear(source), "ternary source 2 must have a linear region");
    low |= encodeField(EncodingFields.LAST_IMMEDIATE, Operand.isImmediate(source));
    high |=
        encodeField(EncodingFields.TERNARY_SRC2_TYPE, encodeTernaryType(source, resultType))
            | encodeField(EncodingFields.TERNARY_SRC2_ABSOLUTE, Operand.isAbsolute(source))
            | encodeField(EncodingFields.TERNARY_SRC2_NEGATE, Operand.isNegated(source))
            | encodeField(
                EncodingFields.TERNARY_SRC2,
                operands.encodeTernarySource(source, Operand.linearStrideCode(source)));
  }

  /**
   * Returns the type encoding of {@code source}. Its float bit is shared by all operands, so it
   * must match {@code resultType}.
   */
  private static int encodeTernaryType(long source, DataType resultType) {
    DataType type = Operand.type(source);
    require(
        type.isFloat() == resultType.isFloat(),
        "ternary source type %s and destination type %s must both be float or both be integer",
        type,
        resultType);
    return type.encoding();
  }

  private void encodeTruthTable(long control) {
    int condition = InstructionControl.condition(control).bfnEncoding();
    long modifiers =
        (low & mask(EncodingFields.BFN_CONDITION)) | (high & mask(EncodingFields.BFN_TABLE_LOW));
    require(modifiers == 0, "bfn cannot have a source modifier");
    require(
        condition >= 0,
        "bfn has the conditional modifier %s, but supports only EQ, GT and LT",
        InstructionControl.condition(control));
    low |= encodeField(EncodingFields.BFN_CONDITION, condition);
    int table = InstructionControl.truthTable(control);
    high |=
        encodeField(EncodingFields.BFN_TABLE_LOW, table)
            | encodeField(EncodingFields.BFN_TABLE_HIGH, table >> 4);
  }

  private void encodeSystolic(MachineInstructionList code, int inst, long control) {
    long destination = code.destination(inst);
    DataType type = Operand.type(destination);
    int repeatCount = InstructionControl.repeatCount(control);
    require(
        repeatCount >= 1
            && repeatCount <= 1 << Bitfield.width(EncodingFields.SYSTOLIC_REPEAT_COUNT),
        "repeat count %d is out of range [1, 8]",
        repeatCount);
    low |=
        encodeResultOptions(control)
            | encodeField(EncodingFields.TERNARY_FLOAT, type.isFloat())
            | encodeField(EncodingFields.TERNARY_DST_TYPE, type.encoding())
            | encodeField(
                EncodingFields.TERNARY_SRC0_TYPE, encodeTernaryType(code.source(inst, 0), type))
            | encodeField(EncodingFields.SYSTOLIC_REPEAT_COUNT, repeatCount - 1)
            | encodeField(
                EncodingFields.SYSTOLIC_DEPTH, Integer.numberOfTrailingZeros(Systolic.DEPTH))
            | encodeField(EncodingFields.DST_REGISTER, operands.encodeTernaryRegister(destination));
    high |=
        encodeField(EncodingFields.TERNARY_SRC1_TYPE, encodeTernaryType(code.source(inst, 1), type))
            | encodeField(
                EncodingFields.TERNARY_SRC2_TYPE, encodeTernaryType(code.source(inst, 2), type))
            | encodeSystolicSource(EncodingFields.TERNARY_SRC0, code.source(inst, 0))
            | encodeSystolicSource(EncodingFields.TERNARY_SRC1, code.source(inst, 1))
            | encodeSystolicSource(EncodingFields.TERNARY_SRC2, code.source(inst, 2));
  }

  private long encodeSystolicSource(int field, long source) {
    require(!Operand.hasModifier(source), "dpas cannot have a source modifier");
    return encodeField(
        field,
        (int) encodeField(EncodingFields.SOURCE_REGISTER, operands.encodeTernaryRegister(source)));
  }

  private void encodeSend(MachineInstructionList code, int inst, long control) {
    low |=
        encodeField(EncodingFields.END_OF_THREAD, has(control, InstructionControl.END_OF_THREAD))
            | encodeField(
                EncodingFields.OPTION,
                has(control, InstructionControl.BRANCH_CONTROL)
                    && device.has(DeviceFeature.FUSED_EUS))
            | encodeField(EncodingFields.DST_REGISTER, encodeSendRegister(code.destination(inst)));
    high |=
        encodeField(EncodingFields.FUNCTION, InstructionControl.sharedFunction(control).encoding())
            | encodeField(EncodingFields.SRC0, encodePayload(code.source(inst, 0)))
            | encodeField(EncodingFields.SRC1, encodePayload(code.source(inst, 1)));
    encodeDescriptor(code, inst, control);
    encodeExtendedDescriptor(code, inst, control);
  }

  private int encodePayload(long operand) {
    long register =
        Operand.isArf(operand, Arf.SCALAR) ? Operand.ofArf(Arf.SCALAR, 0, DataType.UD) : operand;
    return (int) encodeField(EncodingFields.SOURCE_REGISTER, encodeSendRegister(register));
  }

  private int encodeSendRegister(long operand) {
    boolean aligned = (Operand.offset(operand) & (device.registerBytes() - 1)) == 0;
    require(
        aligned && !Operand.isIndirect(operand),
        "a send operand at byte offset %d must be direct and aligned to %d bytes",
        Operand.offset(operand),
        device.registerBytes());
    return operands.encodeRegister(operand);
  }

  private void encodeDescriptor(MachineInstructionList code, int inst, long control) {
    if (has(control, InstructionControl.DESCRIPTOR_IN_ADDRESS)) {
      low |= mask(EncodingFields.DESCRIPTOR_IN_ADDRESS);
      return;
    }
    int length = code.payloadLength(inst);
    require(
        length >> Bitfield.width(EncodingFields.DESCRIPTOR_PAYLOAD_LENGTH) == 0,
        "payload length %d does not fit in %d bits",
        length,
        Bitfield.width(EncodingFields.DESCRIPTOR_PAYLOAD_LENGTH));
    long descriptor =
        withField(code.descriptor(inst), EncodingFields.DESCRIPTOR_PAYLOAD_LENGTH, length);
    setSplitField(
        EncodingFields.DESCRIPTOR,
        withField(
            descriptor, EncodingFields.DESCRIPTOR_RESPONSE_LENGTH, code.responseLength(inst)));
  }

  private void encodeExtendedDescriptor(MachineInstructionList code, int inst, long control) {
    long extended = code.extendedDescriptor(inst);
    int length = code.secondPayloadLength(inst);
    if (has(control, InstructionControl.EXTENDED_IN_ADDRESS)) {
      boolean implied = InstructionControl.sharedFunction(control).impliesSurfaceOffset(device);
      boolean surfaceOffset = has(control, InstructionControl.EXTENDED_IS_SURFACE_OFFSET);
      require(
          !surfaceOffset || device.has(DeviceFeature.EXTENDED_SURFACE_OFFSET),
          "a surface offset in the extended descriptor (ExBSO) is not supported on %s",
          device);
      extended &= implied ? EncodingFields.EXTENDED_IMMEDIATE_OFFSET : 0;
      length = implied || surfaceOffset ? length : 0;
      low |=
          mask(EncodingFields.EXTENDED_IN_ADDRESS)
              | encodeField(
                  EncodingFields.EXTENDED_ADDRESS_DWORD, InstructionControl.addressDword(control))
              | encodeField(EncodingFields.SURFACE_OFFSET, surfaceOffset && !implied);
    }
    if (Operand.isArf(code.source(inst, 0), Arf.SCALAR)) {
      length = Operand.offset(code.source(inst, 0)) / Short.BYTES;
    }
    extended = withField(extended, EncodingFields.EXTENDED_PAYLOAD_LENGTH, length);
    setSplitField(
        EncodingFields.EXTENDED_DESCRIPTOR, extended >> EncodingFields.EXTENDED_DESCRIPTOR_SHIFT);
  }

  private void setSplitField(SplitBitfield fields, long value) {
    low |= fields.encodeLow(value);
    high |= fields.encodeHigh(value);
  }

  private void encodeBranch(Opcode opcode, long control, long link) {
    low |=
        mask(EncodingFields.SRC0_IMMEDIATE)
            | encodeField(EncodingFields.DST_REGISTER, operands.encodeRegister(link))
            | encodeField(
                EncodingFields.LAST_IMMEDIATE, opcode.format() == Opcode.Format.JUMP_AND_JOIN)
            | encodeField(EncodingFields.OPTION, has(control, InstructionControl.BRANCH_CONTROL));
  }
}
