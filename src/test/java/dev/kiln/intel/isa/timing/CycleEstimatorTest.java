package dev.kiln.intel.isa.timing;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.kiln.intel.device.DeviceTable;
import dev.kiln.intel.isa.ConditionalModifier;
import dev.kiln.intel.isa.DataType;
import dev.kiln.intel.isa.InstructionControl;
import dev.kiln.intel.isa.MachineInstructionList;
import dev.kiln.intel.isa.Opcode;
import dev.kiln.intel.isa.Operand;
import dev.kiln.intel.isa.Predicate;
import dev.kiln.intel.isa.SbidMode;
import dev.kiln.intel.isa.SharedFunction;
import dev.kiln.intel.isa.Swsb;
import dev.kiln.memory.ColumnArena;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CycleEstimatorTest {
  private static final long COUNTER = Operand.ofGrf(2, DataType.D);
  private static final long OTHER = Operand.ofGrf(3, DataType.D);

  private record Cost(long issueCycles, long stallCycles, StallCause cause, int producer) {}

  @AutoClose private final ColumnArena arena = new ColumnArena();
  private final MachineInstructionList code = new MachineInstructionList(arena);
  private final CycleEstimator estimator = new CycleEstimator(arena);

  @ParameterizedTest
  @CsvSource(
      textBlock =
          """
          # start, step, exit condition, bound, then the expected executions of the test and the body
          0,  1, GE, 64, 65, 64
          0,  4, GE, 10,  4,  3
          0,  4, GT,  8,  4,  3
          -2, 1, EQ,  3,  6,  5
          7, -1, LT,  0,  9,  8
          # The counter skips the bound, or moves away from it.
          0,  2, EQ,  5, 10, 10
          0, -1, GE,  5, 10, 10
          """)
  void weightsLoopByConstantTripCount(
      int start, int step, ConditionalModifier condition, int bound, int testCount, int bodyCount) {
    addMove(COUNTER, Operand.ofD(start));
    int test = addExit(COUNTER, condition, Operand.ofD(bound));
    int body = addIncrement(COUNTER, Operand.ofD(step));
    addBackEdge(test);
    assertEquals(List.of(1, testCount, bodyCount), countExecutions(0, test, body));
  }

  @Test
  void followsFloatCounterThroughCopies() {
    long counter = Operand.withType(COUNTER, DataType.F);
    long next = Operand.withType(OTHER, DataType.F);
    addMove(COUNTER, Operand.ofD(Float.floatToRawIntBits(-1)));
    int test = addExit(counter, ConditionalModifier.GT, Operand.ofF(1));
    int body = code.add(InstructionControl.of(Opcode.ADD, 8), next, counter, Operand.ofF(0.5f));
    addMove(COUNTER, OTHER);
    addBackEdge(test);
    assertEquals(List.of(5), countExecutions(body));
  }

  @Test
  void assumesTenIterationsIfCounterHasUnknownStep() {
    addMove(COUNTER, Operand.ofD(0));
    int test = addExit(COUNTER, ConditionalModifier.GE, Operand.ofD(3));
    int body = addIncrement(COUNTER, OTHER);
    addBackEdge(test);
    assertEquals(List.of(10), countExecutions(body));
  }

  @Test
  void multipliesNestedLoopsAndIgnoresLargeBoundOfLoopWithEarlyExit() {
    addMove(COUNTER, Operand.ofD(0));
    int outerTest = addExit(COUNTER, ConditionalModifier.GE, Operand.ofD(3));
    addMove(OTHER, Operand.ofD(0));
    int innerTest = addExit(OTHER, ConditionalModifier.GE, Operand.ofD(1000));
    addExit(Operand.ofGrf(4, DataType.D), ConditionalModifier.EQ, Operand.ofD(0));
    int innerBody = addIncrement(OTHER, Operand.ofD(1));
    addBackEdge(innerTest);
    int outerBody = addIncrement(COUNTER, Operand.ofD(1));
    addBackEdge(outerTest);
    int after = addMove(OTHER, COUNTER);
    assertEquals(List.of(3 * 10, 3, 1), countExecutions(innerBody, outerBody, after));
  }

  @Test
  void chargesWaitForSendBeforeLoopOnce() {
    int send = code.add(InstructionControl.ofSend(SharedFunction.SAMPLER, 8), OTHER, COUNTER);
    code.setLengths(send, 1, 0, 1);
    code.setSwsb(send, Swsb.ofToken(SbidMode.SET, 0));
    int use = addIncrement(COUNTER, OTHER);
    code.setSwsb(use, Swsb.ofToken(SbidMode.DST, 0));
    addBackEdge(use);
    FunctionalUnit unit = FunctionalUnit.MESSAGE;
    int latency =
        LatencyModel.computeResultLatency(
            code, send, unit, LatencyModel.computeOccupancy(DeviceTable.DEFAULT, code, send, unit));
    assertEquals(new Cost(10, latency - 1, StallCause.TOKEN_RESULT, send), measureCosts().get(use));
  }

  @Test
  void dividesThreadCyclesByResidentActiveLanes() {
    assertEquals(12, InvocationCost.countActiveLanes(16, 24));
    assertEquals(16, InvocationCost.countActiveLanes(16, 0));
    assertEquals(2.5, InvocationCost.computeCycles(280, 16, 7));
  }

  private List<Integer> countExecutions(Integer... arithmeticInsts) {
    List<Cost> costs = measureCosts();
    return List.of(arithmeticInsts).stream()
        .map(inst -> (int) costs.get(inst).issueCycles)
        .toList();
  }

  /** Returns the cost of each instruction, and asserts that they add up to the estimate. */
  private List<Cost> measureCosts() {
    List<Cost> costs = new ArrayList<>();
    estimator.measureCode(
        DeviceTable.DEFAULT,
        code,
        (_, issue, stall, cause, producer) -> costs.add(new Cost(issue, stall, cause, producer)));
    assertEquals(
        estimator.cycleCount(),
        costs.stream().mapToLong(cost -> cost.issueCycles + cost.stallCycles).sum());
    return costs;
  }

  private int addMove(long destination, long source) {
    return code.add(InstructionControl.of(Opcode.MOV, 8), destination, source);
  }

  private int addIncrement(long counter, long step) {
    return code.add(InstructionControl.of(Opcode.ADD, 8), counter, counter, step);
  }

  /** Adds a comparison and a {@code break} on its result, and returns the comparison. */
  private int addExit(long value, ConditionalModifier condition, long bound) {
    long compare =
        InstructionControl.withCondition(InstructionControl.of(Opcode.CMP, 8), condition, 0);
    int test = code.add(compare, Operand.NULL, value, bound);
    code.add(
        InstructionControl.withPredicate(
            InstructionControl.of(Opcode.BREAK, 8), Predicate.NORMAL, false, 0));
    return test;
  }

  private void addBackEdge(int header) {
    code.setJip(code.add(InstructionControl.of(Opcode.WHILE, 8)), header);
  }
}
