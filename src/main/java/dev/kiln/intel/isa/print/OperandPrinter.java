package dev.kiln.intel.isa.print;

import dev.kiln.intel.device.DeviceInfo;
import dev.kiln.intel.isa.Arf;
import dev.kiln.intel.isa.InstructionControl;
import dev.kiln.intel.isa.MachineInstructionList;
import dev.kiln.intel.isa.Opcode;
import dev.kiln.intel.isa.Operand;
import java.util.Locale;

/** Formats operands in iga64's syntax. A virtual register is {@code v} followed by its number. */
final class OperandPrinter {
  private static final int NO_MACRO_ACCUMULATOR = 8;

  private final DeviceInfo device;

  OperandPrinter(DeviceInfo device) {
    this.device = device;
  }

  static String formatLowerCase(Enum<?> value) {
    return value.name().toLowerCase(Locale.ROOT);
  }

  static String formatHex(long value) {
    return "0x" + Long.toHexString(value).toUpperCase(Locale.ROOT);
  }

  String formatDestination(MachineInstructionList code, int inst) {
    long operand = code.destination(inst);
    long control = code.control(inst);
    String saturate = InstructionControl.has(control, InstructionControl.SATURATE) ? "(sat)" : "";
    String location =
        InstructionControl.isMacro(control)
            ? formatMacroRegister(operand)
            : formatSubregister(operand) + "<" + Operand.stride(operand) + ">";
    return saturate + location + formatType(operand);
  }

  String formatSource(MachineInstructionList code, int inst, int index) {
    long operand = code.source(inst, index);
    if (Operand.isImmediate(operand)) {
      return formatImmediate(code, inst, operand) + formatType(operand);
    }
    Opcode opcode = code.opcode(inst);
    String sign = opcode.isLogic() ? "~" : "-";
    String location =
        InstructionControl.isMacro(code.control(inst))
            ? formatMacroRegister(operand)
            : formatSubregister(operand);
    String region = opcode == Opcode.MADM ? "" : formatRegion(opcode, operand, index);
    return (Operand.isNegated(operand) ? sign : "")
        + (Operand.isAbsolute(operand) ? "(abs)" : "")
        + location
        + region
        + formatType(operand);
  }

  /** Formats an operand of {@code dpas}. Only source 2 has a subregister in the syntax. */
  String formatMatrix(long operand, boolean hasSubregister) {
    return (hasSubregister || Operand.offset(operand) != 0
            ? formatSubregister(operand)
            : formatRegister(operand))
        + formatType(operand);
  }

  /** Formats the register of {@code operand} without a subregister, as in a send. */
  String formatRegister(long operand) {
    return switch (Operand.file(operand)) {
      case NULL -> "null";
      case GRF ->
          "r" + (Operand.number(operand) + (Operand.offset(operand) >> device.registerShift()));
      case VIRTUAL ->
          "v"
              + Operand.number(operand)
              + (Operand.offset(operand) == 0 ? "" : "+" + Operand.offset(operand));
      case ARF -> formatArchitectureRegister(Operand.number(operand));
      case INDIRECT ->
          "r[a0."
              + Operand.number(operand)
              + (Operand.offset(operand) == 0 ? "" : "," + Operand.offset(operand))
              + "]";
      case IMMEDIATE -> formatHex(Integer.toUnsignedLong(Operand.immediateBits(operand)));
    };
  }

  /** Formats the register and subregister of {@code operand}. */
  String formatSubregister(long operand) {
    boolean hasNoSubregister =
        Operand.isArf(operand, Arf.CHANNEL_ENABLE)
            || Operand.isArf(operand, Arf.INSTRUCTION_POINTER);
    if (hasNoSubregister || !(Operand.isGrf(operand) || Operand.isArf(operand))) {
      return formatRegister(operand);
    }
    int offset = Operand.offset(operand) & (device.registerBytes() - 1);
    return formatRegister(operand) + "." + offset / Operand.type(operand).bytes();
  }

  private String formatMacroRegister(long operand) {
    int accumulator = Operand.macroAccumulator(operand);
    return formatRegister(operand)
        + (accumulator == NO_MACRO_ACCUMULATOR ? ".nomme" : ".mme" + accumulator);
  }

  private static String formatArchitectureRegister(int number) {
    int index = Arf.index(number);
    return switch (Arf.kind(number)) {
      case Arf.ADDRESS -> "a" + index;
      case Arf.ACCUMULATOR -> "acc" + index;
      case Arf.FLAG -> "f" + index;
      case Arf.CHANNEL_ENABLE -> "ce";
      case Arf.MESSAGE_CONTROL -> "msg" + index;
      case Arf.SCALAR -> "s" + index;
      case Arf.STATE -> "sr" + index;
      case Arf.CONTROL -> "cr" + index;
      case Arf.NOTIFICATION -> "n" + index;
      case Arf.INSTRUCTION_POINTER -> "ip";
      case Arf.THREAD_DEPENDENCY -> "tdr" + index;
      case Arf.TIMESTAMP -> "tm" + index;
      default -> "arf" + number;
    };
  }

  private static String formatRegion(Opcode opcode, long operand, int index) {
    int horizontal = Operand.horizontalStride(operand);
    if (opcode.format() == Opcode.Format.TERNARY) {
      return index == 2
          ? "<" + Operand.stride(operand) + ">"
          : "<" + Operand.verticalStride(operand) + ";" + horizontal + ">";
    }
    String vertical =
        Operand.hasAddressPerRow(operand) ? "" : Operand.verticalStride(operand) + ";";
    return "<" + vertical + Operand.width(operand) + "," + horizontal + ">";
  }

  /**
   * Formats an immediate. A float is printed as its exact bits; {@link AssemblyPrinter} adds its
   * value in a comment.
   */
  private static String formatImmediate(MachineInstructionList code, int inst, long operand) {
    int bits = Operand.immediateBits(operand);
    return switch (Operand.type(operand)) {
      case W -> Short.toString((short) bits);
      case D -> Integer.toString(bits);
      case Q -> Long.toString(code.immediate64(inst));
      case UQ, DF -> formatHex(code.immediate64(inst));
      default -> formatHex(Integer.toUnsignedLong(bits));
    };
  }

  private static String formatType(long operand) {
    return ":" + formatLowerCase(Operand.type(operand));
  }
}
