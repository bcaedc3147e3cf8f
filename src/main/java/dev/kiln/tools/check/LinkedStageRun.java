package dev.kiln.tools.check;

import dev.kiln.elf.StageState;
import dev.kiln.elf.Tessellation;
import dev.kiln.ir.VaryingSlot;
import dev.kiln.tools.exec.BuiltInVariable;
import dev.kiln.tools.exec.ExecutableShader;
import dev.kiln.tools.exec.VaryingComponent;
import dev.kiln.tools.exec.Varyings;
import dev.kiln.tools.interpreter.ErrorBound;
import dev.kiln.tools.interpreter.ShaderInfoSnapshot;
import dev.kiln.tools.interpreter.VaryingSlotMap;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** One test case of one stage of a pipeline: the reference's outputs and the linked code's. */
final class LinkedStageRun {
  private static final Set<BuiltInVariable> REMOVABLE_BUILT_INS =
      Set.of(
          BuiltInVariable.POSITION,
          BuiltInVariable.POINT_SIZE,
          BuiltInVariable.CLIP_DISTANCE,
          BuiltInVariable.CULL_DISTANCE);

  final TestCase testCase;

  /** The outputs of the linked code. */
  final VaryingFeed linkedOutputs;

  /** The same, with the reference's value for each output that linking removed. */
  final VaryingFeed completedOutputs;

  private final VaryingFeed expectedOutputs;
  private final List<InvocationOutput> actual;

  /**
   * Runs {@code code}.
   *
   * @param consumer the stage that it is linked with, or null if it must write every output
   */
  LinkedStageRun(
      TestCase testCase,
      ExecutableShader code,
      StageState.@Nullable Kind consumer,
      @Nullable Tessellation tessellation) {
    this.testCase = testCase;
    actual = testCase.runProgram(code);
    if (consumer == null) {
      linkedOutputs = VaryingFeed.EMPTY;
      completedOutputs = VaryingFeed.EMPTY;
      expectedOutputs = VaryingFeed.EMPTY;
      return;
    }
    List<InvocationOutput> expected = testCase.expectedOutputs();
    expectedOutputs = VaryingFeed.ofOutputs(expected, tessellation);
    completedOutputs = VaryingFeed.ofOutputs(actual, tessellation);
    linkedOutputs =
        new VaryingFeed(
            completedOutputs.vertices().stream().map(Varyings::copy).toList(),
            completedOutputs.shared().copy(),
            tessellation);
    for (int index = 0; index < expected.size(); index++) {
      List<Varyings> expectedValues = expected.get(index).values();
      List<Varyings> actualValues = actual.get(index).values();
      for (int i = 0; i < Math.min(expectedValues.size(), actualValues.size()); i++) {
        addRemovedOutputs(expectedValues.get(i), actualValues.get(i), consumer);
      }
    }
  }

  /** An output that must not be removed is detected by the next stage, or by the comparison. */
  private static void addRemovedOutputs(
      Varyings expected, Varyings actual, StageState.Kind consumer) {
    for (VaryingComponent component : expected.values()) {
      boolean isRemovable =
          component instanceof VaryingComponent.BuiltIn(BuiltInVariable builtIn, int _)
              ? consumer.isPreRasterization() && REMOVABLE_BUILT_INS.contains(builtIn)
              : true;
      if (isRemovable && !actual.contains(component)) {
        actual.set(component, expected.get(component));
      }
    }
  }

  Optional<String> findMismatch() {
    return testCase.findMismatch(actual);
  }

  /** Returns whether the outputs define at least one vertex for the next stage. */
  boolean canFeedNextStage() {
    return !expectedOutputs.vertices().isEmpty()
        && !testCase.tracker().isIndeterminate(testCase.expectedOutputs().getFirst().result());
  }

  /**
   * Returns the error bound of {@link #completedOutputs} as the input of {@code consumer} at {@code
   * address}. An output of the linked code is exact, because the next stage's reference and code
   * both receive it. A removed one may be propagated as any value within the reference's bound.
   */
  long computeInputErrorBound(ShaderInfoSnapshot consumer, int address) {
    if (!consumer.hasInput(address)) {
      return ErrorBound.EXACT;
    }
    VaryingComponent component = VaryingSlotMap.getInputComponent(consumer, address);
    boolean isRemoved = !selectVaryings(linkedOutputs, address).getFirst().contains(component);
    // Interpolation is undefined if any vertex is, even though the code outputs some bits for it.
    boolean isPartlyWritten =
        consumer.stage == StageState.Kind.FRAGMENT
            && expectedOutputs.vertices().stream().anyMatch(vertex -> !vertex.contains(component));
    return isRemoved || isPartlyWritten
        ? computeOutputErrorBound(component, address)
        : ErrorBound.EXACT;
  }

  /** Returns whether a correct program may pass any value to an input of {@code consumer}. */
  boolean hasUndefinedOutput(ShaderInfoSnapshot consumer) {
    return IntStream.range(0, VaryingSlot.toAddress(VaryingSlot.COUNT, 0))
        .anyMatch(address ->
            consumer.hasInput(address)
                && computeOutputErrorBound(
                        VaryingSlotMap.getInputComponent(consumer, address), address)
                    == ErrorBound.UNKNOWN);
  }

  private long computeOutputErrorBound(VaryingComponent component, int address) {
    return selectVaryings(expectedOutputs, address).stream()
        .mapToLong(values ->
            values.contains(component)
                ? testCase.tracker().getOutputErrorBound(values, component)
                : ErrorBound.UNKNOWN)
        .reduce(ErrorBound::computeUnion)
        .orElseThrow();
  }

  private static List<Varyings> selectVaryings(VaryingFeed feed, int address) {
    return VaryingSlot.isPerPatch(address) ? List.of(feed.shared()) : feed.vertices();
  }

  /** Describes the first defined position whose bits differ in the {@code separate} outputs. */
  Optional<String> findPositionMismatch(List<InvocationOutput> separate) {
    List<InvocationOutput> expected = testCase.expectedOutputs();
    for (int index = 0; index < expected.size(); index++) {
      InvocationOutput reference = expected.get(index);
      if (testCase.tracker().isIndeterminate(reference.result())) {
        continue;
      }
      if (!separate.get(index).structure().equals(reference.structure())) {
        return Optional.of(
            reference.name() + ": the unlinked code outputs " + separate.get(index).structure());
      }
      for (int vertex = 0; vertex < reference.values().size(); vertex++) {
        Optional<String> mismatch =
            findPositionMismatch(
                reference.values().get(vertex),
                actual.get(index).values().get(vertex),
                separate.get(index).values().get(vertex));
        if (mismatch.isPresent()) {
          return mismatch.map(detail -> reference.name() + ", " + detail);
        }
      }
    }
    return Optional.empty();
  }

  private Optional<String> findPositionMismatch(
      Varyings reference, Varyings linked, Varyings separate) {
    return IntStream.range(0, BuiltInVariable.POSITION.componentCount())
        .mapToObj(index -> VaryingComponent.of(BuiltInVariable.POSITION, index))
        .filter(component ->
            reference.contains(component)
                && testCase.tracker().getOutputErrorBound(reference, component)
                    != ErrorBound.UNKNOWN
                && linked.get(component) != separate.get(component))
        .findFirst()
        .map(component ->
            "%s: 0x%x when linked, but 0x%x when not"
                .formatted(component, linked.get(component), separate.get(component)));
  }
}
