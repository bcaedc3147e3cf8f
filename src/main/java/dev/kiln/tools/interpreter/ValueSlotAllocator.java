package dev.kiln.tools.interpreter;

import dev.kiln.ir.Ir;
import dev.kiln.ir.Type;
import it.unimi.dsi.fastutil.ints.IntArrayList;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/**
 * Assigns storage slots so that values with disjoint live ranges share one, which keeps the
 * subgroup state of a long shader small. A vector occupies consecutive slots.
 */
final class ValueSlotAllocator {
  private final InstructionSnapshot[] instructions;
  private final int[] valueSlots;
  private final int[] lastUse;

  /** Indexed by slot: the constant that all subgroups share, or null. */
  private final List<@Nullable LaneVector> constants = new ArrayList<>();

  private final IntArrayList[] freeBySize = new IntArrayList[Type.MAX_COMPONENTS + 1];

  ValueSlotAllocator(
      InstructionSnapshot[] instructions, IntFunction<List<InstructionSnapshot>> phisAfter) {
    this.instructions = instructions;
    valueSlots = new int[instructions.length];
    lastUse = new int[instructions.length];
    Arrays.setAll(freeBySize, _ -> new IntArrayList());
    findLastUses();
    assignSlots(phisAfter);
  }

  int getSlot(int value) {
    return valueSlots[value];
  }

  /**
   * Allocates the registers of a subgroup. An absent operand reads as zero, and UNDEF as {@code
   * undefined}.
   */
  LaneVector[] allocateRegisters(LaneVector undefined) {
    LaneVector[] registers = new LaneVector[constants.size()];
    Arrays.setAll(registers, i -> Objects.requireNonNullElseGet(constants.get(i), LaneVector::new));
    registers[1] = undefined;
    return registers;
  }

  private void findLastUses() {
    var loops = new IntArrayList();
    for (InstructionSnapshot inst : instructions) {
      int position = inst.index();
      lastUse[position] = Math.max(lastUse[position], position);
      switch (inst.op()) {
        case LOOP -> loops.push(position);
        case END_LOOP -> loops.popInt();
        case LOOP_PHI -> {
          recordUse(inst.operand(0), position, loops);
          recordUse(inst.operand(1), instructions[loops.topInt()].regionEnd(), loops);
          recordUse(position, instructions[loops.topInt()].regionEnd(), loops);
        }
        default -> {
          for (int i = 0; i < inst.operandCount(); i++) {
            recordUse(inst.operand(i), position, loops);
          }
        }
      }
    }
  }

  /** A value defined outside a loop and used inside it is live until the end of the loop. */
  private void recordUse(int value, int position, IntArrayList loops) {
    int liveEnd = position;
    for (int depth = loops.size() - 1; depth >= 0 && loops.getInt(depth) > value; depth--) {
      liveEnd = instructions[loops.getInt(depth)].regionEnd();
    }
    lastUse[value] = Math.max(lastUse[value], liveEnd);
  }

  private void assignSlots(IntFunction<List<InstructionSnapshot>> phisAfter) {
    constants.add(new LaneVector());
    constants.add(new LaneVector());
    int[] firstExpiring = new int[instructions.length];
    int[] nextExpiring = new int[instructions.length];
    for (InstructionSnapshot inst : instructions) {
      int position = inst.index();
      switch (inst.op()) {
        case CONST -> {
          valueSlots[position] = constants.size();
          constants.add(LaneVector.ofUniform(inst.constant(), ErrorBound.EXACT));
        }
        case UNDEF -> valueSlots[position] = 1;
        // All phis of a region are written together, and a loop's exit phis are written at each
        // break.
        case LOOP -> {
          phisAfter.apply(position).forEach(this::allocateSlot);
          phisAfter.apply(inst.regionEnd()).forEach(this::allocateSlot);
        }
        case END_IF -> phisAfter.apply(position).forEach(this::allocateSlot);
        default -> {
          if (inst.type() != Type.VOID && !inst.op().isPhi()) {
            allocateSlot(inst);
          }
        }
      }
      if (inst.type() != Type.VOID && !inst.op().isLiteral()) {
        nextExpiring[position] = firstExpiring[lastUse[position]];
        firstExpiring[lastUse[position]] = position;
      }
      for (int value = firstExpiring[position]; value != Ir.NONE; value = nextExpiring[value]) {
        freeBySize[Type.componentCount(instructions[value].type())].push(valueSlots[value]);
      }
    }
  }

  private void allocateSlot(InstructionSnapshot inst) {
    int size = Type.componentCount(inst.type());
    if (freeBySize[size].isEmpty()) {
      freeBySize[size].push(constants.size());
      for (int i = 0; i < size; i++) {
        constants.add(null);
      }
    }
    valueSlots[inst.index()] = freeBySize[size].popInt();
  }
}
