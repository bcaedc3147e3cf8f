package dev.kiln.intel.emit;

import static dev.kiln.intel.isa.DataType.D;
import static dev.kiln.intel.isa.DataType.F;
import static dev.kiln.intel.isa.DataType.UD;

import dev.kiln.intel.device.DeviceFeature;
import dev.kiln.intel.device.DeviceInfo;
import dev.kiln.intel.isa.ConditionalModifier;
import dev.kiln.intel.isa.DataType;
import dev.kiln.intel.isa.InstructionControl;
import dev.kiln.intel.isa.MachineInstructionList;
import dev.kiln.intel.isa.Opcode;
import dev.kiln.intel.isa.Operand;

/**
 * Changes the operand types of a 32-bit integer instruction to types in the compaction tables, if
 * the result bits stay the same.
 */
final class CompactionTypeSelector {
  /** The number of immediate bits in a compacted instruction. */
  private static final int COMPACT_BITS = 12;

  private static final long CHANGES_RESULT =
      InstructionControl.SATURATE | InstructionControl.ACCUMULATOR_WRITE;

  private boolean hasIntegerMoves;
  private int offsetMask;

  void begin(DeviceInfo device) {
    hasIntegerMoves = device.has(DeviceFeature.COMPACT_INTEGER_MOVES);
    offsetMask =
        device.has(DeviceFeature.FLOAT_REGION_RESTRICTION) ? device.registerBytes() - 1 : 0;
  }

  /** Selects the types of {@code inst}, whose destination must be a dword. */
  void selectTypes(MachineInstructionList code, int inst, long control) {
    long destination = code.destination(inst);
    long first = code.source(inst, 0);
    if (!isDword(first)
        || InstructionControl.has(control, CHANGES_RESULT)
        || Operand.isArf(destination)) {
      return;
    }
    Opcode opcode = InstructionControl.opcode(control);
    if (opcode == Opcode.MOV) {
      if (InstructionControl.condition(control) == ConditionalModifier.NONE
          && !Operand.hasModifier(first)) {
        retypeMove(code, inst, destination, first);
      }
    } else if (Operand.isGrf(first) && isDword(code.source(inst, 1))) {
      retypeBinary(code, inst, control, first);
    }
  }

  /**
   * Retypes a move. A float move without modifiers copies the bits exactly in every floating-point
   * mode.
   */
  private void retypeMove(MachineInstructionList code, int inst, long destination, long source) {
    DataType type = UD;
    if (Operand.isImmediate(source)) {
      int value = Operand.immediateBits(source);
      if (hasIntegerMoves && fitsSigned(value)) {
        code.setDestination(inst, Operand.withType(destination, D));
        code.setSource(inst, 0, Operand.ofW(value));
        return;
      }
      type = value << COMPACT_BITS == 0 ? F : UD;
    } else if (!hasIntegerMoves && Operand.isGrf(source) && canUseFloatPipe(destination, source)) {
      type = F;
    }
    code.setDestination(inst, Operand.withType(destination, type));
    code.setSource(inst, 0, Operand.withType(source, type));
  }

  private boolean canUseFloatPipe(long destination, long source) {
    return Operand.isGrf(destination)
        && (Operand.isScalar(source)
            || (Operand.isLinear(source)
                && Operand.stride(source) == Operand.stride(destination)
                && ((Operand.offset(source) ^ Operand.offset(destination)) & offsetMask) == 0));
  }

  private void retypeBinary(MachineInstructionList code, int inst, long control, long first) {
    long second = code.source(inst, 1);
    boolean immediate = Operand.isImmediate(second);
    int value = Operand.immediateBits(second);
    if (ignoresSign(control) && !Operand.hasModifier(first) && !Operand.hasModifier(second)) {
      DataType type = immediate && fitsSigned(value) ? D : UD;
      code.setDestination(inst, Operand.withType(code.destination(inst), type));
      code.setSource(inst, 0, Operand.withType(first, type));
      second = Operand.withType(second, type);
    } else if (!immediate || !acceptsWordImmediate(InstructionControl.opcode(control))) {
      return;
    }
    if (immediate && Operand.type(second) == D && fitsSigned(value)) {
      second = Operand.ofW(value);
    } else if (immediate
        && hasIntegerMoves
        && Operand.type(second) == UD
        && value >>> COMPACT_BITS == 0) {
      second = Operand.ofUw(value);
    }
    code.setSource(inst, 1, second);
  }

  private static boolean ignoresSign(long control) {
    ConditionalModifier condition = InstructionControl.condition(control);
    return switch (InstructionControl.opcode(control)) {
      case ADD, SHL, SEL -> condition == ConditionalModifier.NONE;
      case AND, OR, XOR, CMP ->
          condition == ConditionalModifier.NONE
              || condition == ConditionalModifier.EQ
              || condition == ConditionalModifier.NE;
      default -> false;
    };
  }

  private static boolean acceptsWordImmediate(Opcode opcode) {
    return switch (opcode) {
      case ADD, SHL, SHR, ASR, SEL, CMP -> true;
      default -> false;
    };
  }

  static boolean isDword(long operand) {
    return Operand.hasType(operand, D) || Operand.hasType(operand, UD);
  }

  private static boolean fitsSigned(int value) {
    int unused = Integer.SIZE - COMPACT_BITS;
    return value << unused >> unused == value;
  }
}
