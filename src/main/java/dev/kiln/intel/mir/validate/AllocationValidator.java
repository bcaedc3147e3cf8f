package dev.kiln.intel.mir.validate;

import static dev.kiln.intel.mir.validate.MachineProgram.DESTINATION;

import dev.kiln.intel.mir.MachineBuilder;
import dev.kiln.intel.mir.VirtualRegisters;
import java.util.Arrays;

/**
 * Checks a register allocation against liveness that it computes itself. Two vregs that are live at
 * the same instruction may share bytes only if they were coalesced, and {@link CoalescingValidator}
 * checks those. Every vreg must be within the register budget and outside the reserved registers,
 * and the vregs of one operand must be consecutive.
 */
public final class AllocationValidator {
  private static final int NONE = -1;

  private final MachineProgram program;
  private final VirtualRegisters registers;
  private final RegisterAssignment assignment;
  private final LiveIntervals intervals;
  private final int registerBytes;
  private final int reservedCount;
  private final int budget;
  // Indexed by dword of the register file: the vreg assigned to it whose interval ends last.
  private final int[] owners;

  private AllocationValidator(MachineBuilder machine, RegisterAssignment assignment, int budget) {
    this.assignment = assignment;
    this.budget = budget;
    program = MachineProgram.of(machine);
    registers = program.registers();
    intervals = new LiveIntervals(program);
    registerBytes = program.device().registerBytes();
    reservedCount = machine.firstFreeRegister();
    owners = new int[program.device().registerCount() * registerBytes / Integer.BYTES];
    Arrays.fill(owners, NONE);
  }

  /**
   * Throws {@link InvalidMachineIrException} at the first violation. The builder's code must have
   * virtual registers and must have passed {@link MachineIrValidator}.
   *
   * @param budget how many registers the allocation may use
   */
  public static void validate(MachineBuilder machine, RegisterAssignment assignment, int budget) {
    AllocationValidator validator = new AllocationValidator(machine, assignment, budget);
    validator.checkOperands();
    validator.checkIntervals();
    new CoalescingValidator(validator.program, assignment).validate();
  }

  private void checkOperands() {
    for (int inst = 0; inst < program.code().size(); inst++) {
      for (int operandIndex = 0; operandIndex <= DESTINATION; operandIndex++) {
        int firstVreg = program.getFirstVreg(inst, operandIndex);
        for (int i = 0, count = program.countVregs(inst, operandIndex); i < count; i++) {
          checkAddress(inst, firstVreg + i);
          if (assignment.getByteAddress(firstVreg + i)
              != assignment.getByteAddress(firstVreg) + i * registerBytes) {
            throw createError(
                inst, firstVreg + i, "is not consecutive with " + formatVreg(firstVreg));
          }
        }
      }
    }
  }

  private void checkAddress(int inst, int vreg) {
    int address = assignment.getByteAddress(vreg);
    int register = address / registerBytes;
    int registerCount = program.device().registerCount();
    if (address < 0 || register >= registerCount) {
      throw createError(inst, vreg, "is outside the " + registerCount + " registers");
    }
    int alignment =
        !registers.hasFlag(vreg, VirtualRegisters.SCALAR)
            ? registerBytes
            : registers.hasFlag(vreg, VirtualRegisters.WIDE_SCALAR) ? Long.BYTES : Integer.BYTES;
    if (address % alignment != 0) {
      throw createError(inst, vreg, "is not aligned to " + alignment + " bytes");
    }
    // The hardware determines the location of the thread payload, regardless of the budget.
    int leader = assignment.findLeader(vreg);
    int incomingVreg = program.isIncoming(vreg) ? vreg : leader;
    if (program.isIncoming(incomingVreg)) {
      int block = registers.blockStart(incomingVreg);
      int payloadRegister = registers.physicalRegister(block) + incomingVreg - block;
      if (address != payloadRegister * registerBytes) {
        throw createError(inst, vreg, "is in the thread payload at r" + payloadRegister);
      }
      return;
    }
    if (register < reservedCount) {
      throw createError(inst, vreg, "is in a reserved register");
    }
    // The budget always includes the registers for the end-of-thread payload.
    int endOfThreadCount = SendValidator.END_OF_THREAD_REGISTER_COUNT;
    if (register >= budget - endOfThreadCount && register < registerCount - endOfThreadCount) {
      throw createError(inst, vreg, "is outside the budget of " + budget + " registers");
    }
  }

  /** Visits the vregs in the order of their interval starts, using a bucket sort. */
  private void checkIntervals() {
    int[] bucketHeads = new int[program.code().size() - LiveIntervals.ENTRY];
    int[] nextInBucket = new int[registers.count()];
    Arrays.fill(bucketHeads, NONE);
    for (int vreg = 0; vreg < registers.count(); vreg++) {
      if (intervals.getStart(vreg) != LiveIntervals.UNUSED) {
        int bucket = intervals.getStart(vreg) - LiveIntervals.ENTRY;
        nextInBucket[vreg] = bucketHeads[bucket];
        bucketHeads[bucket] = vreg;
      }
    }
    for (int head : bucketHeads) {
      for (int vreg = head; vreg != NONE; vreg = nextInBucket[vreg]) {
        occupyDwords(vreg);
      }
    }
  }

  private void occupyDwords(int vreg) {
    int address = assignment.getByteAddress(vreg);
    int endDword = Math.ceilDiv(address + intervals.getByteCount(vreg), Integer.BYTES);
    int start = intervals.getStart(vreg);
    for (int dword = address / Integer.BYTES; dword < endDword; dword++) {
      int owner = owners[dword];
      int ownerEnd = owner == NONE ? Integer.MIN_VALUE : intervals.getEnd(owner);
      if (ownerEnd >= start && assignment.findLeader(owner) != assignment.findLeader(vreg)) {
        throw createError(
            Math.max(start, 0),
            vreg,
            "overlaps %s, which is live until instruction %d"
                .formatted(formatVreg(owner), ownerEnd));
      }
      if (intervals.getEnd(vreg) > ownerEnd) {
        owners[dword] = vreg;
      }
    }
  }

  private String formatVreg(int vreg) {
    int address = assignment.getByteAddress(vreg);
    return "v%d (r%d, byte %d)".formatted(vreg, address / registerBytes, address % registerBytes);
  }

  private InvalidMachineIrException createError(int inst, int vreg, String reason) {
    return program.createError(inst, formatVreg(vreg) + " " + reason);
  }
}
