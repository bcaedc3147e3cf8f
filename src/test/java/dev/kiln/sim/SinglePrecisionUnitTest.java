package dev.kiln.sim;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.kiln.intel.device.DeviceInfo;
import dev.kiln.intel.device.DeviceTable;
import dev.kiln.intel.isa.ConditionalModifier;
import dev.kiln.intel.isa.DataType;
import dev.kiln.intel.isa.InstructionControl;
import dev.kiln.intel.isa.MachineInstructionList;
import dev.kiln.intel.isa.MathFunction;
import dev.kiln.intel.isa.Opcode;
import dev.kiln.intel.isa.Operand;
import dev.kiln.memory.ColumnArena;
import dev.kiln.testing.EdgeValues;
import java.util.SplittableRandom;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Compares {@link SinglePrecisionUnit} with the general case on random instructions. */
final class SinglePrecisionUnitTest {
  private static final DeviceInfo DEVICE = DeviceTable.LNL;
  private static final int CASE_COUNT = 400;

  private final SplittableRandom random = new SplittableRandom(1);

  @ParameterizedTest
  @EnumSource(
      names = {
        "MOV", "SEL", "CSEL", "CMP", "ADD", "MUL", "MAD", "FRC", "RNDD", "RNDU", "RNDE", "RNDZ",
        "MATH"
      })
  void equalsGeneralCaseOrChangesNothing(Opcode opcode) {
    int executedCount = 0;
    try (var arena = new ColumnArena()) {
      var code = new MachineInstructionList(arena);
      for (int i = 0; i < CASE_COUNT; i++) {
        var instruction = new PredecodedInstruction(DEVICE, code, addInstruction(code, opcode));
        assertTrue(instruction.isSinglePrecision);
        ThreadRegisters expected = createRegisters();
        var actual = new ThreadRegisters(DEVICE);
        System.arraycopy(expected.dwords(), 0, actual.dwords(), 0, actual.dwords().length);
        int lanes = (random.nextBoolean() ? -1 : random.nextInt()) & instruction.getLaneMask();
        int predicate = random.nextInt();
        if (new SinglePrecisionUnit(actual).tryExecute(instruction, lanes, predicate)) {
          new Alu(DEVICE, expected).executeGeneralCase(instruction, lanes, predicate);
          executedCount++;
        }
        assertArrayEquals(expected.dwords(), actual.dwords(), "case " + i);
      }
    }
    assertTrue(executedCount > CASE_COUNT / 4, executedCount + " cases were executed");
  }

  private ThreadRegisters createRegisters() {
    var registers = new ThreadRegisters(DEVICE);
    int rarity = 1 << random.nextInt(6);
    for (int index = 0; index < DEVICE.registerBytes() * 4; index++) {
      registers.dwords()[index] = EdgeValues.nextDword(random, rarity);
    }
    int roundingMode = random.nextInt(8) == 0 ? random.nextInt(4) : 0;
    registers.setInt(ThreadRegisters.CONTROL, roundingMode << 4 | random.nextInt(2) << 7);
    return registers;
  }

  private int addInstruction(MachineInstructionList code, Opcode opcode) {
    int execSize = 1 << random.nextInt(6);
    long control =
        opcode == Opcode.MATH
            ? InstructionControl.ofMath(MathFunction.values()[random.nextInt(7)], execSize)
            : InstructionControl.of(opcode, execSize);
    if (opcode == Opcode.CMP
        || opcode == Opcode.CSEL
        || (opcode != Opcode.MATH && random.nextBoolean())) {
      ConditionalModifier condition;
      do {
        condition =
            ConditionalModifier.values()[random.nextInt(ConditionalModifier.values().length)];
      } while (condition == ConditionalModifier.NONE || condition == ConditionalModifier.OV);
      control = InstructionControl.withCondition(control, condition, 0);
    }
    long[] sources = {Operand.NULL, Operand.NULL, Operand.NULL};
    for (int index = 0; index < InstructionControl.sourceCount(control); index++) {
      sources[index] = createSource(index);
    }
    long destination =
        random.nextInt(8) == 0
            ? Operand.ofNull(DataType.F)
            : Operand.withStride(Operand.ofGrf(12, DataType.F), 1 + random.nextInt(2));
    control |= random.nextInt(4) == 0 ? InstructionControl.SATURATE : 0;
    return code.add(control, destination, sources[0], sources[1], sources[2]);
  }

  private long createSource(int index) {
    if (random.nextInt(8) == 0) {
      return Operand.ofImmediate(DataType.F, EdgeValues.nextDword(random, 2));
    }
    long region = Operand.withStride(Operand.ofGrf(4 * index, DataType.F), random.nextInt(3));
    return Operand.withModifiers(region, random.nextInt(4) == 0, random.nextInt(4) == 0);
  }
}
