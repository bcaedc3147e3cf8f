package dev.kiln.tools.report;

import dev.kiln.Explanation;
import dev.kiln.KernelReport;
import dev.kiln.KernelReport.Instruction;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Attributes each cycle of a kernel to one cause, one instruction and one source line. A stall is
 * charged to the instruction that is waited for, because changing that is what removes it.
 */
final class CycleProfile {
  private final List<Instruction> instructions;
  private final Cost[] instructionCosts;
  private final Map<String, Cost> costsByCause = new LinkedHashMap<>();
  private final Map<SourceLine, Cost> costsByLine = new LinkedHashMap<>();
  private final Map<SourceLine, Cost> callCostsByLine = new LinkedHashMap<>();

  CycleProfile(Explanation explanation, KernelReport kernel) {
    instructions = kernel.instructions();
    instructionCosts = createCosts(instructions.size());
    for (int index = 0; index < instructions.size(); index++) {
      Instruction instruction = instructions.get(index);
      charge(index, "issuing instructions", Cost.of((double) instruction.issueCycles()));
      if (instruction.stallCycles() > 0) {
        int producer = instruction.producer() < 0 ? index : instruction.producer();
        charge(producer, describeStall(instruction), classifyStall(instruction));
      }
    }
    sumLines(explanation);
  }

  Cost getInstructionCost(int index) {
    return instructionCosts[index];
  }

  Map<String, Cost> costsByCause() {
    return costsByCause;
  }

  /** Returns the cost of each line's own instructions. */
  Map<SourceLine, Cost> costsByLine() {
    return costsByLine;
  }

  /** Returns the cost of the functions that each line calls, directly or not. */
  Map<SourceLine, Cost> callCostsByLine() {
    return callCostsByLine;
  }

  /** Returns a phrase such as "waiting for texture sample". */
  String describeStall(Instruction waiting) {
    Instruction producer = getProducer(waiting);
    return switch (waiting.stall()) {
      case NONE -> "";
      case BUSY_PIPE -> waiting.pipe() + " pipe busy";
      case OPERAND_READ -> "waiting for operands to be read";
      case RESULT ->
          "waiting for "
              + (producer.message().isEmpty() ? producer.pipe() + " results" : producer.message());
    };
  }

  private Cost classifyStall(Instruction waiting) {
    double cycles = (double) waiting.stallCycles();
    if (waiting.stall() == KernelReport.Stall.BUSY_PIPE) {
      return Cost.of(cycles);
    }
    return getProducer(waiting).message().isEmpty()
        ? new Cost(0, cycles, 0)
        : new Cost(0, 0, cycles);
  }

  private Instruction getProducer(Instruction waiting) {
    return waiting.producer() < 0 ? waiting : instructions.get(waiting.producer());
  }

  private void charge(int index, String cause, Cost cost) {
    instructionCosts[index] = instructionCosts[index].plus(cost);
    costsByCause.merge(cause, cost, Cost::plus);
  }

  private void sumLines(Explanation explanation) {
    Cost[] totals = createCosts(explanation.locations().size());
    for (int index = 0; index < instructions.size(); index++) {
      int location = instructions.get(index).location();
      totals[location] = totals[location].plus(instructionCosts[index]);
      costsByLine.merge(SourceLine.of(explanation, location), instructionCosts[index], Cost::plus);
    }
    // A caller has a lower index, so each total is complete before it is added to its caller's.
    for (int location = totals.length - 1; location > 0; location--) {
      int caller = explanation.locations().get(location).caller();
      if (caller != 0 && totals[location].total() > 0) {
        totals[caller] = totals[caller].plus(totals[location]);
        callCostsByLine.merge(SourceLine.of(explanation, caller), totals[location], Cost::plus);
      }
    }
  }

  private static Cost[] createCosts(int count) {
    Cost[] costs = new Cost[count];
    Arrays.fill(costs, Cost.ZERO);
    return costs;
  }
}
