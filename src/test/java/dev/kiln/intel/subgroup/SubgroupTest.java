package dev.kiln.intel.subgroup;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.kiln.testing.ComputeShader;
import dev.kiln.tools.exec.Descriptor;
import dev.kiln.tools.exec.ResourceBindings;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.function.Function;
import java.util.function.IntPredicate;
import java.util.function.LongBinaryOperator;
import java.util.function.LongUnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;

/** Runs subgroup operations with some inactive quads and a partially filled last thread. */
class SubgroupTest {
  private static final int INVOCATION_COUNT = 44;

  /** The inputs are small, so that sums and the products of signs are exact in every type. */
  private static final long[] INPUTS = new Random(1).longs(INVOCATION_COUNT, -20, 21).toArray();

  /** Computes the expected result of one invocation. */
  private interface ExpectedResult {
    long computeFor(Lane lane);
  }

  private record SubgroupCase(String expression, ExpectedResult expected) {}

  /** A GLSL type, and the effect of converting a 64-bit integer to it and back. */
  private record ScalarType(String name, LongUnaryOperator wrap) {
    boolean isFloat() {
      return name.startsWith("float");
    }
  }

  private record Lane(int invocation, int width, ScalarType type) {
    int getLaneIndex() {
      return invocation % width;
    }

    long getInput(int lane) {
      return type.wrap.applyAsLong(INPUTS[invocation - getLaneIndex() + lane]);
    }

    IntStream getActiveLanes(IntPredicate filter) {
      return IntStream.range(0, width)
          .filter(lane -> isActive(invocation - getLaneIndex() + lane))
          .filter(filter);
    }

    long reduceLanes(IntPredicate filter, LongBinaryOperator op) {
      return type.wrap.applyAsLong(
          getActiveLanes(filter).mapToLong(this::getInput).reduce(op).orElse(0));
    }

    int findFirstActiveLane() {
      return getActiveLanes(_ -> true).findFirst().orElseThrow();
    }
  }

  private static final List<ScalarType> TYPES =
      List.of(
          new ScalarType("int", x -> (int) x),
          new ScalarType("uint", x -> x & 0xffffffffL),
          new ScalarType("float", x -> x),
          new ScalarType("int8_t", x -> (byte) x),
          new ScalarType("uint16_t", x -> x & 0xffff),
          new ScalarType("float16_t", x -> x),
          new ScalarType("float64_t", x -> x),
          new ScalarType("int64_t", x -> x));

  private static boolean isActive(int invocation) {
    return invocation < INVOCATION_COUNT && invocation / 4 % 3 != 1 && invocation >= 4;
  }

  @TestFactory
  Stream<DynamicTest> movesValuesBetweenLanes() {
    return createTestPerType(_ ->
        List.of(
            new SubgroupCase(
                "subgroupBroadcastFirst(x)", lane -> lane.getInput(lane.findFirstActiveLane())),
            new SubgroupCase(
                "subgroupBroadcast(x, subgroupBallotFindLSB(subgroupBallot(true)) + 2)",
                lane -> lane.getInput(lane.findFirstActiveLane() + 2)),
            new SubgroupCase(
                "subgroupShuffle(x, gl_SubgroupInvocationID ^ (i >> 2 & 3))",
                lane -> lane.getInput(lane.getLaneIndex() ^ (lane.invocation >> 2 & 3))),
            new SubgroupCase("subgroupBroadcastFirst(inputs[gl_NumWorkGroups.x])", _ -> INPUTS[1]),
            new SubgroupCase(
                "subgroupShuffleXor(x, 2)", lane -> lane.getInput(lane.getLaneIndex() ^ 2)),
            new SubgroupCase(
                "subgroupQuadBroadcast(x, 3)", lane -> lane.getInput(lane.getLaneIndex() | 3)),
            new SubgroupCase(
                "subgroupQuadSwapHorizontal(x)", lane -> lane.getInput(lane.getLaneIndex() ^ 1)),
            new SubgroupCase(
                "subgroupQuadSwapVertical(x)", lane -> lane.getInput(lane.getLaneIndex() ^ 2)),
            new SubgroupCase(
                "subgroupQuadSwapDiagonal(x)", lane -> lane.getInput(lane.getLaneIndex() ^ 3))));
  }

  @TestFactory
  Stream<DynamicTest> reducesAndScans() {
    return createTestPerType(type -> {
      List<SubgroupCase> cases = new ArrayList<>();
      addReductions(cases, "Add", Long::sum);
      addReductions(cases, "Min", Math::min);
      addReductions(cases, "Max", Math::max);
      if (type.isFloat()) {
        cases.add(
            new SubgroupCase(
                "subgroupClusteredMul(x, 2)",
                lane ->
                    lane.getInput(lane.getLaneIndex()) * lane.getInput(lane.getLaneIndex() ^ 1)));
      } else {
        addReductions(cases, "Mul", (a, b) -> a * b);
        addReductions(cases, "And", (a, b) -> a & b);
        addReductions(cases, "Xor", (a, b) -> a ^ b);
      }
      return cases;
    });
  }

  private static void addReductions(List<SubgroupCase> cases, String name, LongBinaryOperator op) {
    cases.add(new SubgroupCase("subgroup" + name + "(x)", lane -> lane.reduceLanes(_ -> true, op)));
    cases.add(
        new SubgroupCase(
            "subgroupInclusive" + name + "(x)",
            lane -> lane.reduceLanes(other -> other <= lane.getLaneIndex(), op)));
    String exclusive = "orZeroIfFirst(subgroupExclusive" + name + "(x))";
    cases.add(
        new SubgroupCase(
            exclusive, lane -> lane.reduceLanes(other -> other < lane.getLaneIndex(), op)));
    for (int size : List.of(4, 8)) {
      cases.add(
          new SubgroupCase(
              "subgroupClustered" + name + "(x, " + size + ")",
              lane -> lane.reduceLanes(other -> other / size == lane.getLaneIndex() / size, op)));
    }
  }

  @Test
  void computesVotesAndBallots() {
    assertCases(
        TYPES.getFirst(),
        List.of(
            new SubgroupCase(
                "subgroupBallot(x > 0).x",
                lane -> toLaneMask(lane.getActiveLanes(other -> lane.getInput(other) > 0))),
            new SubgroupCase(
                "subgroupBallot(!(x > 0 && x < 9)).x",
                lane ->
                    toLaneMask(
                        lane.getActiveLanes(
                            other -> lane.getInput(other) <= 0 || lane.getInput(other) >= 9))),
            new SubgroupCase(
                "subgroupBallot(gl_NumWorkGroups.x == 1).x",
                lane -> toLaneMask(lane.getActiveLanes(_ -> true))),
            new SubgroupCase(
                "subgroupExclusiveAdd(gl_NumWorkGroups.x * 3)",
                lane -> 3 * lane.getActiveLanes(other -> other < lane.getLaneIndex()).count()),
            new SubgroupCase(
                "subgroupClusteredAdd(2, 8)",
                lane ->
                    2 * lane.getActiveLanes(other -> other / 8 == lane.getLaneIndex() / 8).count()),
            new SubgroupCase(
                "subgroupElect()",
                lane -> lane.getLaneIndex() == lane.findFirstActiveLane() ? 1 : 0),
            new SubgroupCase(
                "subgroupAny(x > 17)", lane -> lane.reduceLanes(_ -> true, Math::max) > 17 ? 1 : 0),
            new SubgroupCase(
                "subgroupAll(x < 18)", lane -> lane.reduceLanes(_ -> true, Math::max) < 18 ? 1 : 0),
            new SubgroupCase(
                "subgroupInclusiveXor(x > 0)",
                lane ->
                    lane.getActiveLanes(
                                other -> other <= lane.getLaneIndex() && lane.getInput(other) > 0)
                            .count()
                        % 2),
            new SubgroupCase(
                "subgroupClusteredAnd(x < 15, 4)",
                lane ->
                    lane.reduceLanes(other -> other / 4 == lane.getLaneIndex() / 4, Math::max) < 15
                        ? 1
                        : 0),
            new SubgroupCase(
                "subgroupShuffleXor(x > 0, 1)",
                lane -> lane.getInput(lane.getLaneIndex() ^ 1) > 0 ? 1 : 0),
            new SubgroupCase(
                "subgroupExclusiveMin(int8_t(100)) == 127",
                lane -> lane.getLaneIndex() == lane.findFirstActiveLane() ? 1 : 0)));
  }

  private static long toLaneMask(IntStream lanes) {
    return lanes.mapToLong(lane -> 1L << lane).sum();
  }

  @Test
  void computesDerivatives() {
    assertCases(
        TYPES.get(2),
        List.of(
            new SubgroupCase(
                "dFdxCoarse(x)",
                lane ->
                    lane.getInput((lane.getLaneIndex() & ~3) | 1)
                        - lane.getInput(lane.getLaneIndex() & ~3)),
            new SubgroupCase(
                "dFdyCoarse(x)",
                lane ->
                    lane.getInput((lane.getLaneIndex() & ~3) | 2)
                        - lane.getInput(lane.getLaneIndex() & ~3)),
            new SubgroupCase(
                "dFdxFine(x)",
                lane ->
                    lane.getInput(lane.getLaneIndex() | 1)
                        - lane.getInput(lane.getLaneIndex() & ~1)),
            new SubgroupCase(
                "dFdyFine(x)",
                lane ->
                    lane.getInput(lane.getLaneIndex() | 2)
                        - lane.getInput(lane.getLaneIndex() & ~2))));
  }

  private static Stream<DynamicTest> createTestPerType(
      Function<ScalarType, List<SubgroupCase>> cases) {
    return TYPES.stream()
        .map(
            type -> DynamicTest.dynamicTest(type.name, () -> assertCases(type, cases.apply(type))));
  }

  private static void assertCases(ScalarType type, List<SubgroupCase> cases) {
    var source = new StringBuilder();
    for (String extension :
        List.of("ballot", "vote", "shuffle", "quad", "arithmetic", "clustered")) {
      source.append("#extension GL_KHR_shader_subgroup_").append(extension).append(" : require\n");
    }
    for (String extension : List.of("int8", "int16", "int64", "float16")) {
      source
          .append("#extension GL_EXT_shader_subgroup_extended_types_")
          .append(extension)
          .append(" : require\n");
    }
    source.append(
        """
        #extension GL_NV_compute_shader_derivatives : require
        layout(local_size_x = 44, derivative_group_linearNV) in;
        layout(binding = 0) buffer Data { int inputs[44]; int64_t results[]; };
        %1$s orZeroIfFirst(%1$s value) { return subgroupElect() ? %1$s(0) : value; }
        void main() {
          uint i = gl_LocalInvocationIndex;
          %1$s x = %1$s(inputs[i]);
          if (i / 4 %% 3 != 1 && i >= 4) {
        """
            .formatted(type.name));
    for (int n = 0; n < cases.size(); n++) {
      source.append(
          "results[%d + i] = int64_t(%s);\n"
              .formatted(n * INVOCATION_COUNT, cases.get(n).expression));
    }
    new ComputeShader(source + "}}").runOnEveryTarget(build -> assertResults(build, type, cases));
  }

  private static void assertResults(
      ComputeShader.Build build, ScalarType type, List<SubgroupCase> cases) {
    ByteBuffer data = ResourceBindings.allocateMemory(INVOCATION_COUNT * (4 + 8 * cases.size()));
    for (int i = 0; i < INVOCATION_COUNT; i++) {
      data.putInt(4 * i, (int) INPUTS[i]);
    }
    build.run(new ResourceBindings().bind(0, 0, Descriptor.of(data)));
    for (int n = 0; n < cases.size(); n++) {
      for (int i = 0; i < INVOCATION_COUNT; i++) {
        long expected =
            isActive(i) ? cases.get(n).expected.computeFor(new Lane(i, build.width(), type)) : 0;
        assertEquals(
            expected,
            data.getLong(4 * INVOCATION_COUNT + 8 * (n * INVOCATION_COUNT + i)),
            cases.get(n).expression + " in " + i);
      }
    }
  }
}
