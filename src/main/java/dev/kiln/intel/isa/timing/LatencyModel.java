package dev.kiln.intel.isa.timing;

import dev.kiln.intel.device.DeviceInfo;
import dev.kiln.intel.isa.DataPort;
import dev.kiln.intel.isa.InstructionControl;
import dev.kiln.intel.isa.MachineInstructionList;
import dev.kiln.intel.isa.Operand;
import dev.kiln.intel.isa.Systolic;

/**
 * Instruction latencies in cycles, shared by the scheduler and the cycle estimator. The values are
 * those of Intel's compiler, assuming that every access hits the L3 cache. The model reads only
 * control words, types and lengths, so it also applies before register allocation.
 */
public final class LatencyModel {
  /** The cycles from the issue of an instruction until the flag that it writes can be read. */
  public static final int FLAG = 16;

  public static final int ARITHMETIC = 10;
  private static final int MATH = 17;
  private static final int MATH_PASS = 4;
  private static final int INTEGER_DIVISION_PASS = 26;
  private static final int BRANCH = 8;
  private static final int SYSTOLIC = 20;
  private static final int FULL_SYSTOLIC = 32;

  private static final int SEND_ARBITRATION = 8;
  public static final int SHARED_MEMORY = 28;
  private static final int GATEWAY = 30;
  private static final int DATA_PORT = 146;
  public static final int LOAD_STORE_CACHE = 200;
  public static final int SAMPLER = 214;
  private static final int OTHER_MESSAGE = 50;

  private LatencyModel() {}

  /**
   * Returns the cycles for which {@code inst} prevents {@code unit} from starting another
   * instruction.
   */
  public static int computeOccupancy(
      DeviceInfo device, MachineInstructionList code, int inst, FunctionalUnit unit) {
    long control = code.control(inst);
    return switch (unit) {
      case FLOAT, INTEGER, LONG -> countPasses(device, control, code.destination(inst));
      case MATH ->
          countPasses(device, control, code.destination(inst)) * getMathPassCycles(control);
      case MESSAGE -> code.payloadLength(inst) + code.secondPayloadLength(inst);
      case SYSTOLIC -> InstructionControl.repeatCount(control);
      case CONTROL -> InstructionControl.opcode(control).isBranch() ? BRANCH : 1;
    };
  }

  /** Returns the cycles from the issue of {@code inst} until its destination can be read. */
  public static int computeResultLatency(
      MachineInstructionList code, int inst, FunctionalUnit unit, int occupancy) {
    return switch (unit) {
      case FLOAT, INTEGER, LONG -> ARITHMETIC + occupancy - 1;
      case MATH -> MATH + occupancy - MATH_PASS;
      case MESSAGE -> getMessageLatency(code, inst) + occupancy + code.responseLength(inst);
      case SYSTOLIC -> occupancy == Systolic.DEPTH ? FULL_SYSTOLIC : SYSTOLIC + occupancy;
      case CONTROL -> occupancy;
    };
  }

  /**
   * Returns the cycles from the issue of an out-of-order instruction with {@code occupancy} until
   * its sources can be overwritten.
   */
  public static int computeSourceReadLatency(int occupancy) {
    return SEND_ARBITRATION + occupancy;
  }

  /**
   * Returns the number of passes through a pipe. Each pass produces one register of results, and a
   * byte counts as 16 bits.
   */
  private static int countPasses(DeviceInfo device, long control, long destination) {
    return device.countRegisters(
        InstructionControl.execSize(control) << Math.max(Operand.typeShift(destination), 1));
  }

  private static int getMathPassCycles(long control) {
    return switch (InstructionControl.mathFunction(control)) {
      case IDIV, IQOT, IREM -> INTEGER_DIVISION_PASS;

      default -> MATH_PASS;
    };
  }

  private static int getMessageLatency(MachineInstructionList code, int inst) {
    return switch (InstructionControl.sharedFunction(code.control(inst))) {
      case SAMPLER -> SAMPLER;
      case GATEWAY -> GATEWAY;
      case SLM -> SHARED_MEMORY;
      case UGM, TGM -> LOAD_STORE_CACHE;
      case DATA_PORT_0, DATA_PORT_1, DATA_PORT_2, CONSTANT_CACHE ->
          (code.descriptor(inst) & 0xff) == DataPort.SHARED ? SHARED_MEMORY : DATA_PORT;
      default -> OTHER_MESSAGE;
    };
  }
}
