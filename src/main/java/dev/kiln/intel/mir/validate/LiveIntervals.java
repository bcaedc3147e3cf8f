package dev.kiln.intel.mir.validate;

import static dev.kiln.intel.mir.validate.MachineProgram.DESTINATION;

import dev.kiln.intel.isa.MachineInstructionList;
import dev.kiln.intel.isa.Opcode;
import java.util.Arrays;

/**
 * For each vreg, the instructions during which no unrelated vreg may use its bytes. The interval
 * runs from the first access to the last, and includes every loop that contains only one of those:
 * a value that enters a loop is read by later iterations, and a value that leaves a loop must
 * survive the iterations of the remaining lanes.
 *
 * <p>This deliberately does not use {@code LiveRanges}, whose result is under validation.
 */
final class LiveIntervals {
  static final int UNUSED = Integer.MAX_VALUE;

  /** The start of an incoming vreg, which is live before the first instruction. */
  static final int ENTRY = -1;

  private final int[] starts;
  private final int[] ends;
  private final int[] byteCounts;

  LiveIntervals(MachineProgram program) {
    int vregCount = program.registers().count();
    starts = new int[vregCount];
    ends = new int[vregCount];
    byteCounts = new int[vregCount];
    Arrays.fill(starts, UNUSED);
    for (int inst = 0; inst < program.code().size(); inst++) {
      for (int operandIndex = 0; operandIndex <= DESTINATION; operandIndex++) {
        recordAccess(program, inst, operandIndex);
      }
    }
    extendOverLoops(program.code());
  }

  int getStart(int vreg) {
    return starts[vreg];
  }

  int getEnd(int vreg) {
    return ends[vreg];
  }

  /** Returns the end of the bytes of {@code vreg} that any instruction accesses. */
  int getByteCount(int vreg) {
    return byteCounts[vreg];
  }

  private void recordAccess(MachineProgram program, int inst, int operandIndex) {
    int registerBytes = program.device().registerBytes();
    int firstVreg = program.getFirstVreg(inst, operandIndex);
    for (int i = program.countVregs(inst, operandIndex) - 1; i >= 0; i--) {
      int vreg = firstVreg + i;
      starts[vreg] = Math.min(starts[vreg], program.isIncoming(vreg) ? ENTRY : inst);
      ends[vreg] = inst;
      // A pseudo instruction extends the interval but accesses no data.
      int endOffset =
          program.code().opcode(inst).isPseudo()
              ? 0
              : program.computeEndOffset(inst, operandIndex) - i * registerBytes;
      byteCounts[vreg] = Math.clamp(endOffset, Math.max(byteCounts[vreg], 1), registerBytes);
    }
  }

  private void extendOverLoops(MachineInstructionList code) {
    // Loops are identified by their LOOP_START. For that instruction, enclosingLoops has the
    // parent.
    int[] enclosingLoops = new int[code.size()];
    int[] loopEnds = new int[code.size()];
    int currentLoop = ENTRY;
    for (int inst = 0; inst < code.size(); inst++) {
      enclosingLoops[inst] = currentLoop;
      if (code.opcode(inst) == Opcode.LOOP_START) {
        currentLoop = inst;
      } else if (code.opcode(inst) == Opcode.WHILE) {
        loopEnds[currentLoop] = inst;
        currentLoop = enclosingLoops[currentLoop];
      }
    }
    for (int vreg = 0; vreg < starts.length; vreg++) {
      int first = starts[vreg];
      int last = ends[vreg];
      if (first == UNUSED) {
        continue;
      }
      for (int loop = enclosingLoops[last]; loop > first; loop = enclosingLoops[loop]) {
        ends[vreg] = loopEnds[loop];
      }
      for (int loop = first == ENTRY ? ENTRY : enclosingLoops[first];
          loop != ENTRY && loopEnds[loop] < last;
          loop = enclosingLoops[loop]) {
        starts[vreg] = loop;
      }
    }
  }
}
