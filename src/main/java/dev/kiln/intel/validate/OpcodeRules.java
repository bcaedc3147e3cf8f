package dev.kiln.intel.validate;

import static dev.kiln.intel.isa.DataType.D;
import static dev.kiln.intel.isa.DataType.DF;
import static dev.kiln.intel.isa.DataType.F;
import static dev.kiln.intel.isa.DataType.HF;
import static dev.kiln.intel.isa.DataType.Q;
import static dev.kiln.intel.isa.DataType.UD;
import static dev.kiln.intel.isa.DataType.UQ;
import static dev.kiln.intel.isa.DataType.UW;
import static dev.kiln.intel.isa.DataType.W;

import dev.kiln.intel.device.DeviceFeature;
import dev.kiln.intel.isa.Arf;
import dev.kiln.intel.isa.ConditionalModifier;
import dev.kiln.intel.isa.DataType;
import dev.kiln.intel.isa.InstructionControl;
import dev.kiln.intel.isa.MathFunction;
import dev.kiln.intel.isa.Opcode;
import dev.kiln.intel.isa.Operand;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.Set;

/** Checks the restrictions of individual arithmetic opcodes. */
final class OpcodeRules {
  private static final Set<Opcode> INT64_OPCODES =
      EnumSet.of(
          Opcode.MOV, Opcode.ADD, Opcode.SHL, Opcode.SHR, Opcode.ASR, Opcode.ROL, Opcode.ROR);
  private static final Set<Opcode> FLOAT64_OPCODES =
      EnumSet.of(
          Opcode.MOV,
          Opcode.ADD,
          Opcode.MUL,
          Opcode.MAC,
          Opcode.MAD,
          Opcode.MADM,
          Opcode.MATH,
          Opcode.CMP,
          Opcode.CMPN,
          Opcode.SEL);

  /** The opcodes that accept no saturation, conditional modifier or source modifier. */
  private static final Set<Opcode> NO_MODIFIERS =
      EnumSet.of(
          Opcode.BFE, Opcode.BFI1, Opcode.BFI2, Opcode.BFREV, Opcode.CBIT, Opcode.FBH, Opcode.FBL);

  private static final Set<Opcode> NEVER_SATURATE =
      EnumSet.of(
          Opcode.AND,
          Opcode.OR,
          Opcode.XOR,
          Opcode.NOT,
          Opcode.BFN,
          Opcode.ROL,
          Opcode.ROR,
          Opcode.CMP,
          Opcode.CMPN,
          Opcode.ADDC,
          Opcode.FRC,
          Opcode.LZD,
          Opcode.MACH,
          Opcode.MACL,
          Opcode.MADM);
  private static final Set<Opcode> NO_SOURCE_MODIFIERS =
      EnumSet.of(Opcode.ADDC, Opcode.SUBB, Opcode.DP4A, Opcode.ROL, Opcode.ROR);

  private OpcodeRules() {}

  static void check(DecodedInstruction instruction) {
    boolean conditional = instruction.condition() != ConditionalModifier.NONE;
    check64BitTypes(instruction);
    checkModifiers(instruction);
    switch (instruction.opcode()) {
      case CMP, CMPN -> {
        instruction.require(conditional, "a comparison needs a condition");
        checkSourceKindsMatch(instruction);
      }
      case SEL ->
          instruction.require(
              conditional != instruction.isPredicated(),
              "sel must have either a predicate or a condition");
      case CSEL -> checkCsel(instruction);
      case ADD -> checkSourceKindsMatch(instruction);
      case MUL -> checkMultiply(instruction);
      case MAD ->
          instruction.require(
              !instruction.destination().isOneOf(D, UD) || instruction.source(2).isOneOf(W, UW),
              "an integer mad's source 2 must have a 16-bit type");
      case MATH -> checkMath(instruction);
      case AND, OR, XOR, NOT -> checkLogic(instruction);
      case SHL, SHR, ASR, AVG, ADD3 -> checkIntegerOperands(instruction);
      case ROL, ROR -> checkRotate(instruction);

      case BFREV, CBIT, FBL, FBH, LZD, BFE, BFI1, ADDC, SUBB, MACH, MACL, DP4A -> {
        checkIntegerOperands(instruction);
        instruction.require(
            instruction.destination().isOneOf(D, UD),
            instruction.destination(),
            "must be a 32-bit integer");
      }
      case BFI2 -> checkBitfieldInsert(instruction);
      case BFN -> checkOperandTypes(instruction, UD, UW);
      case FRC, RNDD, RNDE, RNDU, RNDZ -> checkOperandTypes(instruction, F);
      default -> {}
    }
  }

  private static void check64BitTypes(DecodedInstruction instruction) {
    Opcode opcode = instruction.opcode();
    for (DecodedOperand operand : instruction.getOperands()) {
      instruction.require(
          !operand.isOneOf(Q, UQ) || INT64_OPCODES.contains(opcode),
          operand,
          "of this opcode cannot be a 64-bit integer");
      instruction.require(
          !operand.isOneOf(DF) || FLOAT64_OPCODES.contains(opcode),
          operand,
          "of this opcode cannot be a 64-bit float");
    }
  }

  private static void checkModifiers(DecodedInstruction instruction) {
    Opcode opcode = instruction.opcode();
    boolean forbidsModifiers = NO_MODIFIERS.contains(opcode);
    instruction.require(
        !instruction.has(InstructionControl.SATURATE)
            || !(forbidsModifiers || NEVER_SATURATE.contains(opcode)),
        "this opcode cannot saturate");
    instruction.require(
        instruction.condition() == ConditionalModifier.NONE || !forbidsModifiers,
        "this opcode cannot have a conditional modifier");
    for (DecodedOperand source : instruction.sources()) {
      instruction.require(
          !source.hasModifier() || !(forbidsModifiers || NO_SOURCE_MODIFIERS.contains(opcode)),
          source,
          "of this opcode cannot have a source modifier");
    }
  }

  private static void checkSourceKindsMatch(DecodedInstruction instruction) {
    instruction.require(
        instruction.source(0).isFloat() == instruction.source(1).isFloat(),
        "the sources must be both floats or both integers");
  }

  private static void checkIntegerOperands(DecodedInstruction instruction) {
    for (DecodedOperand operand : instruction.getOperands()) {
      instruction.require(!operand.isFloat(), operand, "must be an integer");
    }
  }

  private static void checkOperandTypes(DecodedInstruction instruction, DataType... types) {
    for (DecodedOperand operand : instruction.getOperands()) {
      if (!operand.isOneOf(types)) {
        instruction.require(false, operand, "must be one of " + Arrays.toString(types));
      }
    }
  }

  private static void checkTypesMatch(DecodedInstruction instruction) {
    for (DecodedOperand source : instruction.sources()) {
      instruction.require(
          source.type() == instruction.destination().type(),
          source,
          "must have the destination's type");
    }
  }

  private static void checkCsel(DecodedInstruction instruction) {
    instruction.require(
        instruction.condition() != ConditionalModifier.NONE && !instruction.isPredicated(),
        "csel must have a condition and no predicate");
    checkOperandTypes(instruction, F, HF, D, UD, W, UW);
    for (DecodedOperand source : instruction.sources()) {
      instruction.require(
          source.bytes() == instruction.destination().bytes(),
          source,
          "must have the destination's size");
    }
  }

  private static void checkMultiply(DecodedInstruction instruction) {
    DecodedOperand first = instruction.source(0);
    DecodedOperand second = instruction.source(1);
    checkSourceKindsMatch(instruction);
    if (first.isFloat()) {
      return;
    }
    instruction.require(
        !instruction.destination().isFloat(), "an integer product cannot be a float");
    instruction.require(
        !first.isArf(Arf.ACCUMULATOR) && !second.isArf(Arf.ACCUMULATOR),
        "an integer mul cannot read the accumulator");
    if (instruction.computeExecutionBytes() != Integer.BYTES) {
      return;
    }
    instruction.require(first.bytes() == Integer.BYTES, "the 32-bit factor must be source 0");
    instruction.require(
        second.bytes() < Integer.BYTES, "the multiplier supports 32 bits by 16, not by 32");
    instruction.require(
        !instruction.has(InstructionControl.SATURATE)
            && instruction.condition() == ConditionalModifier.NONE,
        "a 32-bit mul cannot have saturation or a conditional modifier");
    instruction.require(
        second.bytes() == Integer.BYTES || !second.hasModifier(),
        second,
        "is the narrow factor and cannot have a source modifier");
  }

  private static void checkMath(DecodedInstruction instruction) {
    MathFunction function = InstructionControl.mathFunction(instruction.control());
    boolean allowsMixedTypes = instruction.device().has(DeviceFeature.MIXED_FLOAT_OPERANDS);
    instruction.require(
        instruction.destination().isGrf(),
        instruction.destination(),
        "of math must be a general register");
    switch (function) {
      case IDIV, IQOT, IREM -> {
        instruction.require(
            instruction.device().has(DeviceFeature.INTEGER_DIVIDE),
            "this device does not support integer division");
        checkOperandTypes(instruction, D, UD);
        checkTypesMatch(instruction);
        instruction.require(
            instruction.sources().stream().noneMatch(DecodedOperand::hasModifier),
            "integer division cannot have a source modifier");
        instruction.require(
            instruction.execSize() <= 8, "integer division supports at most 8 channels");
      }
      case INVM, RSQTM -> checkTypesMatch(instruction);
      default -> {
        checkOperandTypes(instruction, F, HF);
        instruction.require(
            instruction.sources().stream().noneMatch(source -> source.isArf(Arf.ACCUMULATOR)),
            "math cannot read the accumulator");
        if (!allowsMixedTypes) {
          checkTypesMatch(instruction);
        }
        instruction.require(
            instruction.execSize() >= instruction.device().minSimdWidth()
                || !instruction.getOperands().stream().allMatch(operand -> operand.isOneOf(HF)),
            "half-float math must have at least the minimum SIMD width");
      }
    }
  }

  private static void checkLogic(DecodedInstruction instruction) {
    checkIntegerOperands(instruction);
    for (DecodedOperand source : instruction.sources()) {
      instruction.require(
          !Operand.isAbsolute(source.operand()),
          source,
          "of a logic operation cannot have the absolute-value modifier");
      instruction.require(
          !source.isArf(Arf.ACCUMULATOR) || !source.hasModifier(),
          source,
          "is the accumulator and cannot have a source modifier in a logic operation");
    }
    ConditionalModifier condition = instruction.condition();
    instruction.require(
        condition != ConditionalModifier.OV && condition != ConditionalModifier.UN,
        "a logic operation cannot have the ov or un conditional modifier");
  }

  private static void checkRotate(DecodedInstruction instruction) {
    instruction.require(
        instruction.destination().isOneOf(UD, UW)
            && instruction.source(0).type() == instruction.destination().type(),
        "source 0 and the destination of a rotation must have the same unsigned type");
  }

  private static void checkBitfieldInsert(DecodedInstruction instruction) {
    checkOperandTypes(instruction, D, UD);
    checkTypesMatch(instruction);
  }
}
