package dev.kiln.intel.isa.encoding;

import static dev.kiln.intel.isa.Bitfield.getField;
import static dev.kiln.intel.isa.Bitfield.isSet;
import static dev.kiln.intel.isa.EncodingPreconditions.require;

import dev.kiln.intel.device.DeviceFeature;
import dev.kiln.intel.device.DeviceInfo;
import dev.kiln.intel.isa.Arf;
import dev.kiln.intel.isa.Bitfield;
import dev.kiln.intel.isa.ConditionalModifier;
import dev.kiln.intel.isa.DataType;
import dev.kiln.intel.isa.EncodingFields;
import dev.kiln.intel.isa.InstructionControl;
import dev.kiln.intel.isa.InvalidInstructionException;
import dev.kiln.intel.isa.MachineInstructionList;
import dev.kiln.intel.isa.MathFunction;
import dev.kiln.intel.isa.Opcode;
import dev.kiln.intel.isa.Operand;
import dev.kiln.intel.isa.SharedFunction;
import dev.kiln.intel.isa.SyncFunction;
import dev.kiln.intel.isa.Systolic;
import java.util.function.ToIntFunction;

/** Decodes one instruction. Branch targets remain relative byte offsets. */
final class InstructionDecoder {
  private static final Opcode[] OPCODES = Opcode.values();
  private static final ConditionalModifier[] CONDITIONS = ConditionalModifier.values();
  private static final int MAX_EXEC_SIZE = 32;

  private final DeviceInfo device;
  private final EncodingLayout layout;
  private final OperandDecoder operands;
  private long low;
  private long high;

  InstructionDecoder(DeviceInfo device) {
    this.device = device;
    layout = EncodingLayout.of(device.encoding());
    operands = new OperandDecoder(layout);
  }

  void decodeWide(long low, long high, MachineInstructionList code) {
    this.low = low;
    this.high = high;
    decodeInstruction(decodeOpcode(low), 0, code);
  }

  void decodeCompacted(long compacted, MachineInstructionList code) {
    Opcode opcode = decodeOpcode(compacted);
    require(!opcode.isSend() && !opcode.isBranch(), "opcode %s has no compacted encoding", opcode);

    low = Compaction.of(device.encoding()).expandLow(compacted, opcode);
    high = Compaction.of(device.encoding()).expandHigh(compacted, opcode);
    decodeInstruction(opcode, InstructionControl.COMPACTED, code);
  }

  private void decodeInstruction(Opcode opcode, long compactedFlag, MachineInstructionList code) {
    long control =
        compactedFlag
            | (opcode.format() == Opcode.Format.NO_OPERANDS
                ? InstructionControl.of(opcode, 1)
                : decodeHeader(opcode));
    int inst =
        switch (opcode.format()) {
          case SYNC, UNARY, BINARY -> decodeBasic(control, code);
          case TERNARY -> decodeTernary(control, code);
          case SYSTOLIC -> decodeSystolic(control, code);
          case SEND -> decodeSend(control, code);
          case JUMP, JUMP_AND_JOIN -> decodeBranch(control, code);
          case RETURN ->
              code.add(
                  control,
                  Operand.NULL,
                  decodeLinkRegister(
                      getField(readField(EncodingFields.SRC0), EncodingFields.SOURCE_REGISTER)));
          case NO_OPERANDS, PSEUDO -> code.add(control);
        };
    int swsb = SwsbFormat.of(device.encoding()).decode(opcode, readField(layout.swsb()));
    require(
        swsb != SwsbFormat.INVALID,
        "scoreboard annotation 0x%x is reserved",
        readField(layout.swsb()));
    code.setSwsb(inst, swsb);
  }

  private Opcode decodeOpcode(long qword) {
    Opcode opcode =
        findByEncoding(OPCODES, Opcode::encoding, getField(qword, EncodingFields.OPCODE), "opcode");
    require(opcode.isSupportedBy(device), "opcode %s is not supported on %s", opcode, device);
    return opcode;
  }

  private long decodeHeader(Opcode opcode) {
    int execSize = 1 << readField(layout.execSize());
    int predicate = readField(layout.predicate());
    require(
        execSize <= MAX_EXEC_SIZE,
        "execution size %d exceeds the maximum of %d",
        execSize,
        MAX_EXEC_SIZE);
    require(
        predicate < layout.predicates().size(),
        "predicate encoding %d is out of range [0, %d)",
        predicate,
        layout.predicates().size());
    long control = InstructionControl.of(opcode, execSize);
    control =
        InstructionControl.withChannelOffset(
            control, readField(layout.channelOffset()) << layout.channelShift());
    return InstructionControl.withPredicate(
            control,
            layout.predicates().get(predicate),
            isFieldSet(EncodingFields.PREDICATE_INVERT),
            readField(layout.flag()))
        | decodeOption(EncodingFields.NO_MASK, InstructionControl.NO_MASK)
        | decodeOption(EncodingFields.ATOMIC, InstructionControl.ATOMIC);
  }

  private int decodeBasic(long header, MachineInstructionList code) {
    Opcode opcode = InstructionControl.opcode(header);
    boolean immediate = isFieldSet(EncodingFields.SRC0_IMMEDIATE);
    DataType type =
        immediate
            ? DataType.ofImmediate(readField(EncodingFields.SRC0_TYPE))
            : DataType.of(readField(EncodingFields.SRC0_TYPE));
    boolean wideImmediate = immediate && type.bytes() == Long.BYTES;
    require(
        !immediate || opcode.sourceCount() == 1,
        "source 0 of %s is an immediate, but only the last source can be",
        opcode);
    long control = (wideImmediate ? header : decodeFunction(header)) | decodeResultOptions();
    boolean macro = InstructionControl.isMacro(control);
    long first =
        immediate
            ? Operand.ofImmediate(type, readField(EncodingFields.IMMEDIATE))
            : decodeModifiers(
                operands.decodeSource(readField(EncodingFields.SRC0), type, macro),
                EncodingFields.SRC0_NEGATE,
                EncodingFields.SRC0_ABSOLUTE);
    long second = opcode.sourceCount() == 2 ? decodeSource1(macro) : Operand.NULL;
    int inst = code.add(control, decodeDestination(macro), first, second);
    if (wideImmediate) {
      code.setImmediate64(inst, type, Long.rotateRight(high, Integer.SIZE));
    }
    return inst;
  }

  private long decodeFunction(long control) {
    int function = readField(EncodingFields.FUNCTION);
    return switch (InstructionControl.opcode(control)) {
      case MATH ->
          InstructionControl.withFunction(
              control,
              findByEncoding(
                      MathFunction.values(), MathFunction::encoding, function, "math function")
                  .ordinal());
      case SYNC ->
          InstructionControl.withFunction(
              control,
              findByEncoding(
                      SyncFunction.values(), SyncFunction::encoding, function, "sync function")
                  .ordinal());
      case BFN ->
          InstructionControl.withCondition(
              InstructionControl.withFunction(
                  control, function << 4 | readField(EncodingFields.BFN_TABLE_LOW)),
              findByEncoding(
                  CONDITIONS,
                  ConditionalModifier::bfnEncoding,
                  readField(EncodingFields.BFN_CONDITION),
                  "condition"));
      case SEND, SENDC ->
          InstructionControl.withFunction(
              control,
              findByEncoding(
                      SharedFunction.values(),
                      SharedFunction::encoding,
                      function,
                      "shared function")
                  .ordinal());
      default ->
          InstructionControl.withCondition(
              control,
              findByEncoding(CONDITIONS, ConditionalModifier::encoding, function, "condition"));
    };
  }

  private long decodeResultOptions() {
    long accumulate =
        device.has(DeviceFeature.ACCUMULATOR_WRITE) ? InstructionControl.ACCUMULATOR_WRITE : 0;
    return decodeOption(EncodingFields.SATURATE, InstructionControl.SATURATE)
        | decodeOption(EncodingFields.OPTION, accumulate);
  }

  private long decodeDestination(boolean macro) {
    DataType type = DataType.of(readField(EncodingFields.DST_TYPE));
    long register =
        operands.decodeRegister(
            readField(EncodingFields.DST_REGISTER),
            type,
            isFieldSet(EncodingFields.DST_INDIRECT),
            isFieldSet(EncodingFields.OPTION),
            macro);
    return Operand.withStride(register, Operand.decodeStride(readField(EncodingFields.DST_STRIDE)));
  }

  private long decodeSource1(boolean macro) {
    int type = readField(EncodingFields.SRC1_TYPE);
    if (isFieldSet(EncodingFields.LAST_IMMEDIATE)) {
      require(
          DataType.ofImmediate(type).bytes() < Long.BYTES,
          "source 1 is an immediate of type %s, but only mov accepts 64 bits",
          DataType.ofImmediate(type));
      return Operand.ofImmediate(DataType.ofImmediate(type), readField(EncodingFields.IMMEDIATE));
    }
    long source = operands.decodeSource(readField(EncodingFields.SRC1), DataType.of(type), macro);
    return decodeModifiers(source, EncodingFields.SRC1_NEGATE, EncodingFields.SRC1_ABSOLUTE);
  }

  private int decodeTernary(long header, MachineInstructionList code) {
    long control = decodeFunction(header) | decodeResultOptions();
    boolean macro = InstructionControl.isMacro(control);
    int execSize = InstructionControl.execSize(control);
    long destination =
        operands.decodeDirect(
            readField(EncodingFields.DST_REGISTER),
            decodeTernaryType(EncodingFields.TERNARY_DST_TYPE),
            macro);
    long first =
        decodeTernarySource(
            EncodingFields.TERNARY_SRC0,
            EncodingFields.TERNARY_SRC0_TYPE,
            isFieldSet(EncodingFields.SRC0_IMMEDIATE),
            macro);
    long second =
        decodeTernarySource(
            EncodingFields.TERNARY_SRC1, EncodingFields.TERNARY_SRC1_TYPE, false, macro);
    long third =
        decodeTernarySource(
            EncodingFields.TERNARY_SRC2,
            EncodingFields.TERNARY_SRC2_TYPE,
            isFieldSet(EncodingFields.LAST_IMMEDIATE),
            macro);
    if (!Operand.isImmediate(first)) {
      int vertical =
          readField(EncodingFields.TERNARY_SRC0_VERTICAL_HIGH) << 1
              | readField(EncodingFields.TERNARY_SRC0_VERTICAL_LOW);
      first = OperandDecoder.withTernaryRegion(first, vertical, execSize);
    }
    int vertical =
        readField(EncodingFields.TERNARY_SRC1_VERTICAL_HIGH) << 1
            | readField(EncodingFields.TERNARY_SRC1_VERTICAL_LOW);
    second = OperandDecoder.withTernaryRegion(second, vertical, execSize);
    if (InstructionControl.opcode(control) != Opcode.BFN) {
      first = decodeModifiers(first, EncodingFields.SRC0_NEGATE, EncodingFields.SRC0_ABSOLUTE);
      second =
          decodeModifiers(
              second, EncodingFields.TERNARY_SRC1_NEGATE, EncodingFields.TERNARY_SRC1_ABSOLUTE);
      third =
          decodeModifiers(
              third, EncodingFields.TERNARY_SRC2_NEGATE, EncodingFields.TERNARY_SRC2_ABSOLUTE);
    }
    destination = Operand.withStride(destination, readField(EncodingFields.TERNARY_DST_STRIDE) + 1);
    return code.add(control, destination, first, second, third);
  }

  private long decodeTernarySource(
      int sourceField, int typeField, boolean immediate, boolean macro) {
    DataType type = decodeTernaryType(typeField);
    require(
        !immediate || type.bytes() == Short.BYTES,
        "a ternary immediate has type %s, but must have 16 bits",
        type);
    return immediate
        ? Operand.ofImmediate(type, readField(sourceField))
        : operands.decodeTernarySource(readField(sourceField), type, macro);
  }

  private DataType decodeTernaryType(int typeField) {
    return DataType.of(
        readField(EncodingFields.TERNARY_FLOAT) << Bitfield.width(typeField)
            | readField(typeField));
  }

  private int decodeSystolic(long header, MachineInstructionList code) {
    require(
        1 << readField(EncodingFields.SYSTOLIC_DEPTH) == Systolic.DEPTH,
        "the systolic depth must be %d",
        Systolic.DEPTH);
    require(
        readField(EncodingFields.SYSTOLIC_SUB_BYTE) == 0,
        "elements of 2 and 4 bits are not supported");
    return code.add(
        InstructionControl.withFunction(header, readField(EncodingFields.SYSTOLIC_REPEAT_COUNT) + 1)
            | decodeResultOptions(),
        operands.decodeDirect(
            readField(EncodingFields.DST_REGISTER),
            decodeTernaryType(EncodingFields.TERNARY_DST_TYPE),
            false),
        decodeSystolicSource(EncodingFields.TERNARY_SRC0, EncodingFields.TERNARY_SRC0_TYPE),
        decodeSystolicSource(EncodingFields.TERNARY_SRC1, EncodingFields.TERNARY_SRC1_TYPE),
        decodeSystolicSource(EncodingFields.TERNARY_SRC2, EncodingFields.TERNARY_SRC2_TYPE));
  }

  private long decodeSystolicSource(int sourceField, int typeField) {
    return operands.decodeDirect(
        getField(readField(sourceField), EncodingFields.SOURCE_REGISTER),
        decodeTernaryType(typeField),
        false);
  }

  private int decodeSend(long header, MachineInstructionList code) {
    long control =
        decodeFunction(header)
            | decodeOption(EncodingFields.END_OF_THREAD, InstructionControl.END_OF_THREAD)
            | decodeOption(EncodingFields.OPTION, InstructionControl.BRANCH_CONTROL)
            | decodeOption(
                EncodingFields.DESCRIPTOR_IN_ADDRESS, InstructionControl.DESCRIPTOR_IN_ADDRESS);
    int descriptor =
        isFieldSet(EncodingFields.DESCRIPTOR_IN_ADDRESS)
            ? 0
            : (int) EncodingFields.DESCRIPTOR.extractValue(low, high);
    int extended =
        (int) EncodingFields.EXTENDED_DESCRIPTOR.extractValue(low, high)
            << EncodingFields.EXTENDED_DESCRIPTOR_SHIFT;
    int secondLength = readField(EncodingFields.SECOND_PAYLOAD_LENGTH);
    long payload = decodePayload(EncodingFields.SRC0);
    if (Operand.isArf(payload, Arf.SCALAR)) {
      // A gather send has no second payload. The length field is the offset in s0, in words.
      require(
          device.has(DeviceFeature.SCALAR_REGISTER),
          "a gather send is not supported on %s",
          device);
      payload = Operand.addByteOffset(payload, secondLength * Short.BYTES);
      secondLength = 0;
    }
    if (isFieldSet(EncodingFields.EXTENDED_IN_ADDRESS)) {
      boolean implied = InstructionControl.sharedFunction(control).impliesSurfaceOffset(device);
      control =
          InstructionControl.withExtendedInAddress(
              control, readField(EncodingFields.EXTENDED_ADDRESS_DWORD));
      extended &= implied ? EncodingFields.EXTENDED_IMMEDIATE_OFFSET : 0;
      if (implied
          || (device.has(DeviceFeature.EXTENDED_SURFACE_OFFSET)
              && isFieldSet(EncodingFields.SURFACE_OFFSET))) {
        control |= InstructionControl.EXTENDED_IS_SURFACE_OFFSET;
      } else {
        secondLength = 0;
      }
    }
    int inst =
        code.add(
            control,
            decodeSendRegister(readField(EncodingFields.DST_REGISTER)),
            payload,
            decodePayload(EncodingFields.SRC1));
    code.setDescriptors(inst, descriptor, extended);
    code.setLengths(
        inst,
        getField(descriptor, EncodingFields.DESCRIPTOR_PAYLOAD_LENGTH),
        secondLength,
        getField(descriptor, EncodingFields.DESCRIPTOR_RESPONSE_LENGTH));
    return inst;
  }

  private long decodePayload(int sourceField) {
    return decodeSendRegister(getField(readField(sourceField), EncodingFields.SOURCE_REGISTER));
  }

  /**
   * Decodes a send's register operand. The subregister field is ignored because it contains
   * descriptor bits.
   */
  private long decodeSendRegister(int bits) {
    return operands.decodeDirect(
        (int) Bitfield.withField(bits, EncodingFields.SUBREGISTER, 0), DataType.UD, false);
  }

  private int decodeBranch(long header, MachineInstructionList code) {
    require(
        isFieldSet(EncodingFields.SRC0_IMMEDIATE),
        "a branch target in a register is not supported");
    int inst =
        code.add(header | decodeOption(EncodingFields.OPTION, InstructionControl.BRANCH_CONTROL));
    if (InstructionControl.opcode(header) == Opcode.CALL) {
      code.setDestination(inst, decodeLinkRegister(readField(EncodingFields.DST_REGISTER)));
    }
    code.setJip(inst, readField(EncodingFields.JIP));
    code.setUip(inst, readField(EncodingFields.UIP));
    return inst;
  }

  /** Decodes the register in which a call saves its return address and mask. */
  private long decodeLinkRegister(int bits) {
    return operands.decodeDirect(bits, DataType.UD, false);
  }

  private long decodeModifiers(long source, int negateField, int absoluteField) {
    return Operand.withModifiers(source, isFieldSet(negateField), isFieldSet(absoluteField));
  }

  private int readField(int field) {
    return getField(Bitfield.lowBit(field) < Long.SIZE ? low : high, field);
  }

  private boolean isFieldSet(int field) {
    return isSet(Bitfield.lowBit(field) < Long.SIZE ? low : high, field);
  }

  private long decodeOption(int field, long option) {
    return isFieldSet(field) ? option : 0;
  }

  private static <T> T findByEncoding(
      T[] candidates, ToIntFunction<T> encoding, int bits, String fieldName) {
    for (T candidate : candidates) {
      if (encoding.applyAsInt(candidate) == bits) {
        return candidate;
      }
    }
    throw new InvalidInstructionException(
        "unknown " + fieldName + " 0x" + Integer.toHexString(bits));
  }
}
