package dev.kiln.intel.emit;

import dev.kiln.elf.Device.Architecture;
import dev.kiln.intel.device.DeviceTable;
import dev.kiln.intel.isa.ConditionalModifier;
import dev.kiln.intel.isa.DataType;
import dev.kiln.intel.isa.InstructionControl;
import dev.kiln.intel.isa.MachineInstructionList;
import dev.kiln.intel.isa.MathFunction;
import dev.kiln.intel.isa.Opcode;
import dev.kiln.intel.isa.Operand;
import dev.kiln.intel.isa.Predicate;
import dev.kiln.intel.isa.SharedFunction;
import java.util.Random;

/** Generates random structured code in which all instruction kinds use a small set of registers. */
final class RandomProgram {
  private static final int MAX_DEPTH = 4;
  private static final int FINAL_PAYLOAD = 126;

  private final Architecture architecture;
  private final MachineInstructionList code;
  private final Random random;
  private final int simd;
  private final int registerCount;

  RandomProgram(Architecture architecture, MachineInstructionList code, long seed) {
    this.architecture = architecture;
    this.code = code;
    random = new Random(seed);
    simd = DeviceTable.findDevice(architecture).minSimdWidth() << random.nextInt(2);
    registerCount = 4 << random.nextInt(6);
  }

  /** Fills the instruction list and returns the SIMD width. */
  int generateProgram() {
    code.clear();
    emitBlock(0, false);
    code.add(InstructionControl.of(Opcode.HALT_TARGET, 1));
    emitArithmetic();
    long payload = Operand.ofGrf(FINAL_PAYLOAD, DataType.UD);
    int last =
        code.add(
            InstructionControl.ofSend(SharedFunction.GATEWAY, simd)
                | InstructionControl.END_OF_THREAD,
            Operand.NULL,
            payload);
    code.setLengths(last, 1, 0, 0);
    return simd;
  }

  private void emitBlock(int depth, boolean inLoop) {
    for (int remaining = random.nextInt(depth == 0 ? 60 : 12); remaining > 0; remaining--) {
      switch (random.nextInt(depth < MAX_DEPTH ? 24 : 21)) {
        case 0, 1, 2, 3 -> emitSend();
        case 4, 5 ->
            code.add(
                InstructionControl.ofMath(MathFunction.INV, simd),
                chooseVector(DataType.F),
                chooseVector(DataType.F));
        case 6, 7, 8 -> emitScalarArithmetic();
        case 9 -> emitCompare();
        case 10 ->
            code.add(
                createPredicatedControl(
                    inLoop && random.nextInt(4) > 0 ? Opcode.BREAK : Opcode.HALT));
        case 21, 22 -> emitIf(depth, inLoop);
        case 23 -> emitLoop(depth);
        default -> emitArithmetic();
      }
    }
  }

  private void emitIf(int depth, boolean inLoop) {
    code.add(createPredicatedControl(Opcode.IF));
    emitBlock(depth + 1, inLoop);
    if (random.nextBoolean()) {
      code.add(InstructionControl.of(Opcode.ELSE, simd));
      emitBlock(depth + 1, inLoop);
    }
    code.add(InstructionControl.of(Opcode.ENDIF, simd));
  }

  private void emitLoop(int depth) {
    code.add(InstructionControl.of(Opcode.LOOP_START, 1));
    emitBlock(depth + 1, true);
    code.add(
        random.nextBoolean()
            ? createPredicatedControl(Opcode.WHILE)
            : InstructionControl.of(Opcode.WHILE, simd));
  }

  private void emitArithmetic() {
    DataType type = chooseType();
    long control =
        random.nextInt(4) == 0
            ? createPredicatedControl(Opcode.ADD)
            : InstructionControl.of(Opcode.ADD, simd);
    code.add(
        control,
        chooseVector(type),
        chooseVector(type),
        random.nextBoolean() ? chooseVector(type) : chooseScalar(type));
  }

  private void emitScalarArithmetic() {
    DataType type = chooseType();
    code.add(
        InstructionControl.of(Opcode.ADD, 1) | InstructionControl.NO_MASK,
        chooseScalar(type),
        chooseScalar(type),
        chooseScalar(type));
  }

  private void emitCompare() {
    DataType type = chooseType();
    long control =
        InstructionControl.withCondition(
            InstructionControl.of(Opcode.CMP, simd), ConditionalModifier.LT, chooseFlag());
    code.add(control, Operand.ofNull(type), chooseVector(type), chooseVector(type));
  }

  private void emitSend() {
    boolean loads = random.nextBoolean();
    long control = InstructionControl.ofSend(SharedFunction.SAMPLER, simd);
    if (loads && random.nextInt(3) == 0) {
      control |= InstructionControl.NO_MASK;
    } else if (random.nextInt(4) == 0) {
      control = InstructionControl.withPredicate(control, Predicate.NORMAL, false, chooseFlag());
    }
    int inst =
        code.add(
            control, loads ? chooseVector(DataType.UD) : Operand.NULL, chooseVector(DataType.UD));
    code.setLengths(inst, 1 + random.nextInt(3), 0, loads ? 1 + random.nextInt(3) : 0);
  }

  private long createPredicatedControl(Opcode opcode) {
    return InstructionControl.withPredicate(
        InstructionControl.of(opcode, simd), Predicate.NORMAL, false, chooseFlag());
  }

  private int chooseFlag() {
    return 2 * random.nextInt(2);
  }

  private DataType chooseType() {
    return random.nextBoolean() ? DataType.F : DataType.D;
  }

  private long chooseVector(DataType type) {
    return Operand.ofGrf(random.nextInt(registerCount - 3), type);
  }

  private long chooseScalar(DataType type) {
    return Operand.selectElement(
        chooseVector(type), random.nextInt(DeviceTable.findDevice(architecture).minSimdWidth()));
  }
}
