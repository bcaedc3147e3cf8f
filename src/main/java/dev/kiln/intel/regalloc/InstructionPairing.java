package dev.kiln.intel.regalloc;

import dev.kiln.intel.device.DeviceFeature;
import dev.kiln.intel.device.DeviceInfo;
import dev.kiln.intel.isa.Arf;
import dev.kiln.intel.isa.DataType;
import dev.kiln.intel.isa.InstructionControl;
import dev.kiln.intel.isa.MachineInstructionList;
import dev.kiln.intel.isa.Opcode;
import dev.kiln.intel.isa.OpcodeSet;
import dev.kiln.intel.isa.Operand;
import dev.kiln.intel.mir.MachineBuilder;
import dev.kiln.intel.mir.MachineInstructionFlags;
import java.util.Arrays;

/**
 * Merges two instructions that apply one operation to adjacent registers into a NoMask instruction
 * of twice the execution size. An operand can span two registers, and at the minimum SIMD width a
 * value has only one.
 *
 * <pre>
 * add (8) r10 r4 r2.0&lt;0&gt;
 * add (8) r11 r5 r2.0&lt;0&gt;   =&gt;   (W) add (16) r10 r4 r2.0&lt;0&gt;
 * </pre>
 *
 * <p>It works on physical registers, because allocation gives consecutive results consecutive
 * registers. Costs one table lookup per instruction.
 */
final class InstructionPairing {
  /** Moving an instruction farther would undo the scheduler's latency hiding. */
  private static final int MAX_DISTANCE = 12;

  private static final int NONE = -1;

  private static final long PAIRABLE_OPCODES =
      OpcodeSet.of(Opcode.MOV, Opcode.SEL, Opcode.CSEL, Opcode.MATH)
          | OpcodeSet.of(Opcode.ADD, Opcode.ADD3, Opcode.MUL, Opcode.MAD)
          | OpcodeSet.of(Opcode.FRC, Opcode.RNDD, Opcode.RNDE, Opcode.RNDU, Opcode.RNDZ)
          | OpcodeSet.of(Opcode.NOT, Opcode.AND, Opcode.OR, Opcode.XOR)
          | OpcodeSet.of(Opcode.SHL, Opcode.SHR, Opcode.ASR);

  private static final long IGNORED_OPTIONS =
      InstructionControl.NO_MASK | MachineInstructionFlags.COPY | MachineInstructionFlags.PHI;

  /** The result of {@link #mergeSources} if no region covers both sources. */
  private static final long NO_REGION = -1;

  private final MachineBuilder machine;

  // For each register, the last instruction that wrote it if that can be paired, or NONE.
  private final int[] writers = new int[DeviceInfo.MAX_REGISTER_COUNT + 2];
  private final long[] mergedSources = new long[MachineBuilder.MAX_SOURCES];

  private MachineInstructionList code;
  private int laneCount;

  InstructionPairing(MachineBuilder machine) {
    this.machine = machine;
    code = machine.code();
  }

  /** Begins the builder's new instruction list. */
  void beginProgram() {
    code = machine.code();
    laneCount = machine.device().minSimdWidth();
    Arrays.fill(writers, NONE);
  }

  /**
   * Merges the last instruction into an earlier one if possible. {@code ownsDisabledLanes} tells
   * whether it may overwrite the disabled lanes of its destination.
   */
  void pairLastInstruction(boolean ownsDisabledLanes) {
    int inst = code.size() - 1;
    long destination = code.destination(inst);
    if (!fillsRegister(destination)) {
      return;
    }
    int entry = Operand.number(destination) + 1;
    writers[entry] = NONE;
    if (!ownsDisabledLanes || !isPairable(code.control(inst))) {
      return;
    }
    if (tryMerge(writers[entry - 1], inst, true) || tryMerge(writers[entry + 1], inst, false)) {
      code.truncate(inst);
    } else {
      writers[entry] = inst;
    }
  }

  private boolean isPairable(long control) {
    return InstructionControl.isAnyOf(control, PAIRABLE_OPCODES)
        && InstructionControl.execSize(control) == laneCount
        && !InstructionControl.isPredicated(control)
        && !InstructionControl.writesFlag(control)
        && !(InstructionControl.is(control, Opcode.MATH)
            && InstructionControl.sourceCount(control) > 1);
  }

  /** Returns whether {@code operand} is one entire register of dwords. */
  private static boolean fillsRegister(long operand) {
    return Operand.isGrf(operand)
        && Operand.offset(operand) == 0
        && 1 << Operand.typeShift(operand) == Integer.BYTES
        && Operand.isPacked(operand);
  }

  private boolean tryMerge(int earlier, int later, boolean earlierIsLow) {
    if (earlier < Math.max(0, later - MAX_DISTANCE) || earlier >= later) {
      return false;
    }
    long control = toPairControl(code.control(later));
    int low = earlierIsLow ? earlier : later;
    int high = earlierIsLow ? later : earlier;
    if (code.execSize(earlier) != laneCount || toPairControl(code.control(earlier)) != control) {
      return false;
    }
    // A copy can have any type, and only the integer pipe has every region.
    boolean copies = isCopy(low) && isCopy(high);
    long destination = retypeIf(copies, code.destination(low));
    if (retypeIf(copies, code.destination(high)) != advanceRegister(destination)) {
      return false;
    }
    for (int slot = 0; slot < MachineBuilder.MAX_SOURCES; slot++) {
      mergedSources[slot] =
          mergeSources(
              retypeIf(copies, code.source(low, slot)),
              retypeIf(copies, code.source(high, slot)),
              acceptsAnyRegion(control, destination));
      if (mergedSources[slot] == NO_REGION) {
        return false;
      }
    }
    if (!canHoist(later, earlier)) {
      return false;
    }
    code.setControl(earlier, control);
    code.setDestination(earlier, destination);
    for (int slot = 0; slot < MachineBuilder.MAX_SOURCES; slot++) {
      code.setSource(earlier, slot, mergedSources[slot]);
    }
    return true;
  }

  private long toPairControl(long control) {
    long wide = InstructionControl.withExecSize(control & ~IGNORED_OPTIONS, 2 * laneCount);
    return InstructionControl.withChannelOffset(wide, 0) | InstructionControl.NO_MASK;
  }

  private boolean isCopy(int inst) {
    long source = code.source(inst, 0);
    return code.opcode(inst) == Opcode.MOV
        && !code.has(inst, InstructionControl.SATURATE)
        && Operand.type(source) == Operand.type(code.destination(inst))
        && Operand.type(source).bytes() == Integer.BYTES
        && !Operand.hasModifier(source);
  }

  private static long retypeIf(boolean condition, long operand) {
    return condition ? Operand.withType(operand, DataType.UD) : operand;
  }

  private static long advanceRegister(long operand) {
    return Operand.withNumber(operand, Operand.number(operand) + 1);
  }

  /** Returns whether the sources of an instruction can have regions that are not linear. */
  private boolean acceptsAnyRegion(long control, long destination) {
    Opcode opcode = InstructionControl.opcode(control);
    if (opcode == Opcode.MATH || opcode.format() == Opcode.Format.TERNARY) {
      return false;
    }
    return !machine.device().has(DeviceFeature.FLOAT_REGION_RESTRICTION)
        || !(Operand.type(destination).isFloat() || opcode == Opcode.MUL);
  }

  /**
   * Returns the operand that has {@code low} in its lower channels and {@code high} in its upper
   * channels, or {@link #NO_REGION}.
   */
  private long mergeSources(long low, long high, boolean acceptsAnyRegion) {
    if (!Operand.isGrf(low)) {
      boolean isConstant =
          Operand.isNull(low)
              || (Operand.isImmediate(low) && Operand.type(low).bytes() <= Integer.BYTES);
      return isConstant && low == high ? low : NO_REGION;
    }
    if (Operand.isScalar(low) ? low == high : continuesInto(low, high)) {
      return low;
    }
    if (!acceptsAnyRegion || Operand.type(low).bytes() != Integer.BYTES) {
      return NO_REGION;
    }
    if (low == high) {
      return fillsRegister(low) ? Operand.withRegion(low, 0, laneCount, 1) : NO_REGION;
    }
    int distance = Operand.offset(high) - Operand.offset(low);
    return Operand.isScalar(low)
            && distance > 0
            && Integer.bitCount(distance) == 1
            && high == Operand.addByteOffset(low, distance)
            && Operand.offset(high) < machine.device().registerBytes()
        ? Operand.withRegion(low, distance / Integer.BYTES, laneCount, 0)
        : NO_REGION;
  }

  /** Returns whether {@code low} is in one register, and its next channels are {@code high}. */
  private boolean continuesInto(long low, long high) {
    int registerBytes = machine.device().registerBytes();
    return high == advanceRegister(low)
        && Operand.type(low) != DataType.HF
        && Operand.computeChannelOffset(low, laneCount) == registerBytes
        && Operand.offset(low) + Operand.computeSpanBytes(low, laneCount) <= registerBytes;
  }

  /** Returns whether {@code inst} is independent of {@code target} and everything between them. */
  private boolean canHoist(int inst, int target) {
    long readMask = computeReadMask(inst);
    long writeMask = computeWriteMask(inst);
    for (int other = target; other < inst; other++) {
      if (!InstructionControl.isAnyOf(code.control(other), OpcodeSet.ARITHMETIC | OpcodeSet.SEND)
          || (computeWriteMask(other) & (readMask | writeMask)) != 0
          || (computeReadMask(other) & writeMask) != 0) {
        return false;
      }
    }
    return true;
  }

  private long computeReadMask(int inst) {
    if (code.opcode(inst).isSend()) {
      return computeRegisterMask(code.source(inst, 0), code.payloadLength(inst))
          | computeRegisterMask(code.source(inst, 1), code.secondPayloadLength(inst));
    }
    long mask = 0;
    for (int slot = 0; slot < MachineBuilder.MAX_SOURCES; slot++) {
      mask |= computeRegionMask(code.source(inst, slot), code.execSize(inst));
    }
    return mask;
  }

  private long computeWriteMask(int inst) {
    return code.opcode(inst).isSend()
        ? computeRegisterMask(code.destination(inst), code.responseLength(inst))
        : computeRegionMask(code.destination(inst), code.execSize(inst));
  }

  private long computeRegionMask(long operand, int execSize) {
    // An indirect operand can access any register, and cr0 changes the result of any instruction.
    if (Operand.isIndirect(operand) || Operand.isArf(operand, Arf.CONTROL)) {
      return -1;
    }
    int bytes = Operand.offset(operand) + Operand.computeSpanBytes(operand, execSize);
    return computeRegisterMask(operand, machine.device().countRegisters(bytes));
  }

  /** Returns the mask, modulo 64, of {@code count} registers from that of {@code operand}. */
  private static long computeRegisterMask(long operand, int count) {
    return Operand.isGrf(operand) ? Long.rotateLeft((1L << count) - 1, Operand.number(operand)) : 0;
  }
}
