package dev.kiln.intel.mir.validate;

import static dev.kiln.intel.isa.Operand.NULL;

import dev.kiln.intel.device.DeviceTable;
import dev.kiln.intel.isa.ConditionalModifier;
import dev.kiln.intel.isa.DataType;
import dev.kiln.intel.isa.InstructionControl;
import dev.kiln.intel.isa.MachineInstructionList;
import dev.kiln.intel.isa.Opcode;
import dev.kiln.intel.isa.Operand;
import dev.kiln.intel.isa.SharedFunction;
import dev.kiln.intel.mir.MachineBuilder;
import dev.kiln.intel.mir.MachineInstructionFlags;
import dev.kiln.memory.ColumnArena;
import java.util.Arrays;

/**
 * Valid SIMD16 machine IR with a valid register assignment, for tests to corrupt. The assignment
 * puts vreg n in register n, except for the end-of-thread payload.
 */
final class SampleProgram implements RegisterAssignment, AutoCloseable {
  // Instruction indices.
  static final int DEFINE_INPUT = 0;
  static final int DEFINE_SCALAR = 1;
  static final int COMPARE = 2;
  static final int IF = 3;
  static final int THEN_ADD = 4;
  static final int THEN_COPY = 5;
  static final int ELSE = 6;
  static final int ELSE_COPY = 7;
  static final int ENDIF = 8;
  static final int LOOP_START = 9;
  static final int LOOP_ADD = 10;
  static final int LOOP_COMPARE = 11;
  static final int BREAK = 12;
  static final int LOOP_TAIL = 13;
  static final int WHILE = 14;
  static final int LOAD = 15;
  static final int FINAL_SEND = 16;

  // The first vreg of each register block. All but HEADER and SCALAR have two vregs.
  static final int HEADER = 0;
  static final int INPUT = 1;
  static final int SCALAR = 3;
  static final int SUM = 4;
  static final int PHI = 6;
  static final int ADDRESS = 8;
  static final int TEMPORARY = 10;
  static final int RESULT = 12;

  static final int REGISTER_BYTES = 32;

  private final ColumnArena arena = new ColumnArena();
  final MachineBuilder machine = new MachineBuilder(arena);
  final MachineInstructionList code = machine.code();
  final int[] leaders = new int[RESULT + 2];
  final int[] byteAddresses = new int[RESULT + 2];

  SampleProgram() {
    machine.beginProgram(DeviceTable.TGL, 16);
    emitInstructions();
    Arrays.setAll(leaders, vreg -> vreg);
    Arrays.setAll(byteAddresses, vreg -> vreg * REGISTER_BYTES);
    assignBlock(RESULT, 126);
  }

  private void emitInstructions() {
    long input = machine.allocateVector(DataType.UD);
    long scalar = machine.allocateScalar(DataType.UD);
    long sum = machine.allocateVector(DataType.UD);
    long phi = machine.allocateVector(DataType.UD);
    long address = machine.allocateVector(DataType.UD);
    long temporary = machine.allocateVector(DataType.UD);
    long result = machine.allocateVector(DataType.UD);
    machine.emitMov(input, Operand.toScalar(machine.threadHeader()));
    machine.withScalar().emitMov(scalar, Operand.ofUd(5));
    machine.emitCompare(ConditionalModifier.EQ, 0, input, scalar);
    machine.withPredicate(0).emitBranch(Opcode.IF);
    machine.emit(Opcode.ADD, sum, input, scalar);
    machine.withOptions(MachineInstructionFlags.PHI).emitMov(phi, sum);
    machine.emitBranch(Opcode.ELSE);
    machine.withOptions(MachineInstructionFlags.PHI).emitMov(phi, input);
    machine.emitBranch(Opcode.ENDIF);
    machine.emitBranch(Opcode.LOOP_START);
    machine.emit(Opcode.ADD, address, phi, scalar);
    machine.emitCompare(ConditionalModifier.EQ, 1, address, scalar);
    machine.withPredicate(1).emitBranch(Opcode.BREAK);
    machine.emitMov(temporary, Operand.ofUd(0));
    machine.emitBranch(Opcode.WHILE);
    machine.emitSend(SharedFunction.DATA_PORT_1, result, 2, address, 2, NULL, 0);
    machine
        .withOptions(InstructionControl.END_OF_THREAD)
        .emitSend(SharedFunction.RENDER_CACHE, NULL, 0, result, 2, NULL, 0);
  }

  static long toOperand(int vreg) {
    return Operand.ofVirtual(vreg, DataType.UD);
  }

  void setOpcode(int inst, Opcode opcode) {
    code.setControl(inst, InstructionControl.withOpcode(code.control(inst), opcode));
  }

  void setFlag(int inst, int flag) {
    code.setControl(inst, InstructionControl.withFlag(code.control(inst), flag));
  }

  void toggleOption(int inst, long option) {
    code.setControl(inst, code.control(inst) ^ option);
  }

  /** Assigns the two vregs from {@code firstVreg} to the registers from {@code firstRegister}. */
  void assignBlock(int firstVreg, int firstRegister) {
    byteAddresses[firstVreg] = firstRegister * REGISTER_BYTES;
    byteAddresses[firstVreg + 1] = (firstRegister + 1) * REGISTER_BYTES;
  }

  /** Coalesces the two vregs from {@code firstVreg} with those from {@code firstLeader}. */
  void coalesceBlock(int firstVreg, int firstLeader) {
    leaders[firstVreg] = firstLeader;
    leaders[firstVreg + 1] = firstLeader + 1;
    assignBlock(firstVreg, firstLeader);
  }

  /** Replaces every virtual operand by its assigned register. */
  void rewriteToPhysical() {
    for (int inst = 0; inst < code.size(); inst++) {
      code.setDestination(inst, toPhysical(code.destination(inst)));
      for (int index = 0; index < MachineBuilder.MAX_SOURCES; index++) {
        code.setSource(inst, index, toPhysical(code.source(inst, index)));
      }
    }
  }

  private long toPhysical(long operand) {
    return Operand.isVirtual(operand)
        ? Operand.toPhysical(operand, byteAddresses[Operand.number(operand)] / REGISTER_BYTES, 0)
        : operand;
  }

  @Override
  public int findLeader(int vreg) {
    return leaders[vreg];
  }

  @Override
  public int getByteAddress(int vreg) {
    return byteAddresses[vreg];
  }

  @Override
  public void close() {
    arena.close();
  }
}
