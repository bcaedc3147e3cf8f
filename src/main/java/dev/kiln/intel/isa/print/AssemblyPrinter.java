package dev.kiln.intel.isa.print;

import static dev.kiln.intel.isa.print.OperandPrinter.formatHex;
import static dev.kiln.intel.isa.print.OperandPrinter.formatLowerCase;

import dev.kiln.intel.device.DeviceFeature;
import dev.kiln.intel.device.DeviceInfo;
import dev.kiln.intel.isa.Arf;
import dev.kiln.intel.isa.Bitfield;
import dev.kiln.intel.isa.ConditionalModifier;
import dev.kiln.intel.isa.EncodingFields;
import dev.kiln.intel.isa.InstructionControl;
import dev.kiln.intel.isa.MachineInstructionList;
import dev.kiln.intel.isa.Opcode;
import dev.kiln.intel.isa.Operand;
import dev.kiln.intel.isa.Pipe;
import dev.kiln.intel.isa.Predicate;
import dev.kiln.intel.isa.SbidMode;
import dev.kiln.intel.isa.Swsb;
import dev.kiln.intel.isa.SyncFunction;
import dev.kiln.intel.isa.Systolic;
import dev.kiln.intel.isa.encoding.Decoder;
import dev.kiln.memory.ColumnArena;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.StringJoiner;
import java.util.function.ObjIntConsumer;

/** Prints machine code in the syntax of Intel's assembler, iga64. Labels are byte addresses. */
public final class AssemblyPrinter {
  private static final int MNEMONIC_COLUMN = 8;
  private static final int OPERANDS_COLUMN = 36;
  private static final int OPERAND_WIDTH = 20;

  private final DeviceInfo device;
  private final MachineInstructionList code;
  private final OperandPrinter operands;
  private final int[] addresses;

  public AssemblyPrinter(DeviceInfo device, MachineInstructionList code) {
    this.device = device;
    this.code = code;
    operands = new OperandPrinter(device);
    addresses = Decoder.computeAddresses(code);
  }

  /** Returns the disassembly of {@code bytes}. */
  public static String formatProgram(DeviceInfo device, byte[] bytes) {
    try (ColumnArena arena = new ColumnArena()) {
      MachineInstructionList code = new MachineInstructionList(arena);
      new Decoder(device).decode(bytes, code);
      return formatProgram(device, code);
    }
  }

  /**
   * Returns the assembly listing of {@code code} after any pass. iga64 accepts the listing of
   * encodable code.
   */
  public static String formatProgram(DeviceInfo device, MachineInstructionList code) {
    return new AssemblyPrinter(device, code).formatListing();
  }

  /**
   * Formats {@code inst} with single spaces, for an error message. Costs one pass over {@code
   * code}.
   */
  public static String formatInstruction(DeviceInfo device, MachineInstructionList code, int inst) {
    return new AssemblyPrinter(device, code).formatInstruction(inst);
  }

  /** Formats {@code inst} with single spaces, for an error message. */
  public String formatInstruction(int inst) {
    return formatLine(inst).strip().replaceAll(" +", " ");
  }

  public int address(int inst) {
    return addresses[inst];
  }

  public String formatListing() {
    StringBuilder text = new StringBuilder();
    forEachLine((line, _) -> text.append(line).append('\n'));
    return text.toString();
  }

  /** Passes each label and instruction to {@code out} with its index, which is -1 for a label. */
  public void forEachLine(ObjIntConsumer<String> out) {
    BitSet targets = new BitSet();
    for (int inst = 0; inst < code.size(); inst++) {
      if (code.opcode(inst).isBranch()) {
        targets.set(code.jip(inst));
        targets.set(code.uip(inst));
      }
    }
    for (int inst = 0; inst <= code.size(); inst++) {
      if (targets.get(inst)) {
        out.accept(formatLabel(inst) + ":", -1);
      }
      if (inst < code.size()) {
        out.accept(formatLine(inst) + formatComment(inst), inst);
      }
    }
  }

  private String formatLine(int inst) {
    long control = code.control(inst);
    StringBuilder line = new StringBuilder(formatPredicate(control));
    padToColumn(line, MNEMONIC_COLUMN)
        .append(formatMnemonic(control))
        .append(formatChannels(control))
        .append(formatCondition(control));
    int column = OPERANDS_COLUMN;
    for (String operand : formatOperands(inst)) {
      padToColumn(line, column).append(operand);
      column += code.opcode(inst).isSend() ? OPERAND_WIDTH * 3 / 5 : OPERAND_WIDTH;
    }
    String options = formatOptions(inst);
    return (options.isEmpty() ? line : padToColumn(line, column).append(options)).toString();
  }

  private static StringBuilder padToColumn(StringBuilder line, int column) {
    return line.repeat(' ', Math.max(column - line.length(), 1));
  }

  private static String formatPredicate(long control) {
    StringJoiner parts = new StringJoiner("&", "(", ")").setEmptyValue("");
    if (InstructionControl.has(control, InstructionControl.NO_MASK)) {
      parts.add("W");
    }
    // Mesa sets a predicate on some sync instructions, but iga64's syntax has none for them.
    if (InstructionControl.isPredicated(control)
        && InstructionControl.opcode(control) != Opcode.SYNC) {
      Predicate predicate = InstructionControl.predicate(control);
      String suffix = predicate == Predicate.NORMAL ? "" : "." + formatLowerCase(predicate);
      parts.add(
          (InstructionControl.has(control, InstructionControl.INVERT) ? "~" : "")
              + formatFlag(control)
              + suffix);
    }
    return parts.toString();
  }

  private static String formatFlag(long control) {
    return "f" + InstructionControl.flag(control) / 2 + "." + InstructionControl.flag(control) % 2;
  }

  private String formatMnemonic(long control) {
    Opcode opcode = InstructionControl.opcode(control);
    return opcode.mnemonic()
        + switch (opcode) {
          case MATH -> "." + formatLowerCase(InstructionControl.mathFunction(control));
          case SYNC -> "." + formatLowerCase(InstructionControl.syncFunction(control));
          case DPAS -> "." + Systolic.DEPTH + "x" + InstructionControl.repeatCount(control);
          case BFN -> "." + formatHex(InstructionControl.truthTable(control));
          case SEND, SENDC -> "." + InstructionControl.sharedFunction(control).mnemonic(device);
          default -> InstructionControl.has(control, InstructionControl.BRANCH_CONTROL) ? ".b" : "";
        };
  }

  private static String formatChannels(long control) {
    Opcode opcode = InstructionControl.opcode(control);
    if (opcode.format() == Opcode.Format.NO_OPERANDS
        || opcode == Opcode.SYNC
        || opcode == Opcode.JMPI) {
      return "";
    }
    return " ("
        + InstructionControl.execSize(control)
        + "|M"
        + InstructionControl.channelOffset(control)
        + ")";
  }

  private static String formatCondition(long control) {
    if (InstructionControl.opcode(control) == Opcode.MATH && InstructionControl.isMacro(control)) {
      return " (eo)" + formatFlag(control);
    }
    ConditionalModifier condition = InstructionControl.condition(control);
    return condition == ConditionalModifier.NONE
        ? ""
        : " (" + formatLowerCase(condition) + ")" + formatFlag(control);
  }

  private List<String> formatOperands(int inst) {
    return switch (code.opcode(inst).format()) {
      case NO_OPERANDS -> List.of();
      case PSEUDO ->
          Operand.isNull(code.destination(inst))
              ? List.of()
              : List.of(operands.formatDestination(code, inst));
      case SYNC -> List.of(formatSyncOperand(inst));
      case UNARY, BINARY, TERNARY -> formatArithmeticOperands(inst);
      case SYSTOLIC ->
          List.of(
              operands.formatMatrix(code.destination(inst), false),
              operands.formatMatrix(code.source(inst, 0), false),
              operands.formatMatrix(code.source(inst, 1), false),
              operands.formatMatrix(code.source(inst, 2), true));
      case SEND -> formatSendOperands(inst);
      case JUMP ->
          code.opcode(inst) == Opcode.CALL
              ? List.of(
                  operands.formatSubregister(code.destination(inst)), formatLabel(code.jip(inst)))
              : List.of(formatLabel(code.jip(inst)));
      case RETURN -> List.of(operands.formatSubregister(code.source(inst, 0)));
      case JUMP_AND_JOIN -> List.of(formatLabel(code.jip(inst)), formatLabel(code.uip(inst)));
    };
  }

  private String formatLabel(int inst) {
    return "L" + addresses[Math.clamp(inst, 0, code.size())];
  }

  private String formatSyncOperand(int inst) {
    long source = code.source(inst, 0);
    SyncFunction function = InstructionControl.syncFunction(code.control(inst));
    if (Operand.isNull(source)) {
      return "null";
    }
    if (!Operand.isImmediate(source)) {
      return operands.formatSource(code, inst, 0);
    }
    if (function != SyncFunction.ALLRD && function != SyncFunction.ALLWR) {
      return operands.formatRegister(source);
    }
    StringJoiner tokens = new StringJoiner(",", "(", ")");
    for (int remaining = Operand.immediateBits(source);
        remaining != 0;
        remaining &= remaining - 1) {
      tokens.add("$" + Integer.numberOfTrailingZeros(remaining));
    }
    return tokens.toString();
  }

  private List<String> formatArithmeticOperands(int inst) {
    List<String> texts = new ArrayList<>(List.of(operands.formatDestination(code, inst)));
    for (int index = 0; index < InstructionControl.sourceCount(code.control(inst)); index++) {
      texts.add(operands.formatSource(code, inst, index));
    }
    return texts;
  }

  private List<String> formatSendOperands(int inst) {
    long control = code.control(inst);
    boolean inAddress = InstructionControl.has(control, InstructionControl.EXTENDED_IN_ADDRESS);
    boolean hasExplicitLength =
        device.has(DeviceFeature.EXTENDED_SURFACE_OFFSET)
            && (!inAddress
                || InstructionControl.has(control, InstructionControl.EXTENDED_IS_SURFACE_OFFSET));
    long extended = Integer.toUnsignedLong(code.extendedDescriptor(inst));
    String extendedText =
        formatHex(
            hasExplicitLength
                ? Bitfield.withField(extended, EncodingFields.EXTENDED_PAYLOAD_LENGTH, 0)
                : extended);
    if (inAddress) {
      extendedText =
          (extended == 0 ? "" : extendedText + ":")
              + "a0."
              + InstructionControl.addressDword(control);
    }
    long payload = code.source(inst, 0);
    boolean isGather = Operand.isArf(payload, Arf.SCALAR);
    return List.of(
        operands.formatRegister(code.destination(inst)),
        isGather ? "r[s0." + Operand.offset(payload) + "]" : operands.formatRegister(payload),
        isGather
            ? ""
            : operands.formatRegister(code.source(inst, 1))
                + (hasExplicitLength ? ":" + code.secondPayloadLength(inst) : ""),
        extendedText,
        InstructionControl.has(control, InstructionControl.DESCRIPTOR_IN_ADDRESS)
            ? "a0.0"
            : "0x%08X".formatted(code.descriptor(inst)));
  }

  private String formatOptions(int inst) {
    long control = code.control(inst);
    StringJoiner options = new StringJoiner(",", "{", "}").setEmptyValue("");
    boolean send = InstructionControl.opcode(control).isSend();
    addOptionIf(
        options, InstructionControl.has(control, InstructionControl.ACCUMULATOR_WRITE), "AccWrEn");
    addOptionIf(options, InstructionControl.has(control, InstructionControl.ATOMIC), "Atomic");
    addOptionIf(
        options, InstructionControl.has(control, InstructionControl.COMPACTED), "Compacted");
    addOptionIf(options, InstructionControl.has(control, InstructionControl.END_OF_THREAD), "EOT");
    addOptionIf(
        options,
        send && InstructionControl.has(control, InstructionControl.BRANCH_CONTROL),
        "Serialize");
    addOptionIf(
        options,
        InstructionControl.has(control, InstructionControl.EXTENDED_IS_SURFACE_OFFSET)
            && !InstructionControl.sharedFunction(control).impliesSurfaceOffset(device),
        "ExBSO");
    int swsb = code.swsb(inst);
    addOptionIf(
        options, Swsb.distance(swsb) != 0, formatPipe(Swsb.pipe(swsb)) + "@" + Swsb.distance(swsb));
    SbidMode mode = Swsb.tokenMode(swsb);
    addOptionIf(
        options,
        mode != SbidMode.NONE,
        "$" + Swsb.token(swsb) + (mode == SbidMode.SET ? "" : "." + formatLowerCase(mode)));
    return options.toString();
  }

  private static void addOptionIf(StringJoiner options, boolean enabled, String option) {
    if (enabled) {
      options.add(option);
    }
  }

  private static String formatPipe(Pipe pipe) {
    return pipe == Pipe.NONE ? "" : pipe.name().substring(0, 1);
  }

  private String formatComment(int inst) {
    if (code.opcode(inst).isSend()) {
      return " // "
          + MessageDescription.of(device, code, inst)
          + "; reads "
          + code.payloadLength(inst)
          + "+"
          + code.secondPayloadLength(inst)
          + ", writes "
          + code.responseLength(inst);
    }
    StringJoiner values = new StringJoiner(", ", " // ", "").setEmptyValue("");
    for (int index = 0; index < code.opcode(inst).sourceCount(); index++) {
      long source = code.source(inst, index);
      if (Operand.isImmediate(source)) {
        int bits = Operand.immediateBits(source);
        switch (Operand.type(source)) {
          case HF -> values.add(Float.toString(Float.float16ToFloat((short) bits)));
          case F -> values.add(Float.toString(Float.intBitsToFloat(bits)));
          case DF -> values.add(Double.toString(Double.longBitsToDouble(code.immediate64(inst))));
          default -> {}
        }
      }
    }
    return values.toString();
  }
}
