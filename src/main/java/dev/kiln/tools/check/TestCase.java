package dev.kiln.tools.check;

import dev.kiln.ir.Op;
import dev.kiln.ir.Type;
import dev.kiln.state.PipelineState;
import dev.kiln.tools.exec.DispatchSize;
import dev.kiln.tools.exec.ExecutableShader;
import dev.kiln.tools.exec.FragmentResult;
import dev.kiln.tools.exec.VaryingComponent;
import dev.kiln.tools.exec.Varyings;
import dev.kiln.tools.interpreter.ErrorBound;
import dev.kiln.tools.interpreter.InstructionSnapshot;
import dev.kiln.tools.interpreter.Interpreter;
import dev.kiln.tools.interpreter.IrSnapshot;
import dev.kiln.tools.interpreter.ShadowMemory;
import dev.kiln.tools.interpreter.UndefinedBehaviorException;
import dev.kiln.tools.interpreter.UndefinedValueTracker;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One set of inputs and the interpreter's reference results for them. */
final class TestCase {
  private static final int MAX_RUNS = 4;

  /** Receives the expected values of one memory region. */
  interface ResultVisitor {
    /** Visits the {@code size} bytes of {@code expected} at {@code offset}. */
    void visitValue(ByteBuffer expected, int offset, int size, long errorBound);
  }

  private final IrSnapshot snapshot;
  private final int width;
  private final ResultComparator comparator;
  private final TestResources resources;
  private final InvocationGenerator invocations;
  private final UndefinedValueTracker tracker;
  private final TestResources.Instance expectedMemory;
  private final List<InvocationOutput> expected;

  /** The memory after the latest run of {@link #findMismatch}. */
  private TestResources.Instance actualMemory;

  /**
   * Generates the inputs and runs the interpreter.
   *
   * @param link what the previous stage of a pipeline passes to this one
   * @throws UndefinedBehaviorException if the inputs cause undefined behavior
   */
  TestCase(
      IrSnapshot snapshot,
      int width,
      PipelineState state,
      InputGenerator generator,
      long stepLimit,
      StageLink link) {
    this.snapshot = snapshot;
    this.width = width;
    resources = new TestResources(snapshot, generator, link.resources());
    invocations = new InvocationGenerator(snapshot, width, state, generator);
    tracker =
        new UndefinedValueTracker(
            stepLimit, generator.distribution().getContrast(), resources::getInitializer);
    comparator = new ResultComparator(snapshot.info(), state, tracker);
    tracker.setDescriptorSelector((entry, index) ->
        resources.descriptors().selectDescriptor(entry, index, tracker.stepCount()));
    tracker.setInputErrorBounds(link.inputErrorBounds());
    ExecutableShader reference =
        link.feed().feedShader(new Interpreter(snapshot, width, tracker).createExecutable());
    TestResources.Instance memory;
    List<InvocationOutput> outputs;
    int runCount = 0;
    do {
      if (runCount++ == MAX_RUNS) {
        throw new UndefinedBehaviorException(
            "new data races are still detected after " + MAX_RUNS + " runs", tracker.stepCount());
      }
      tracker.resetForRerun();
      memory = resources.createInstance();
      outputs = invocations.run(reference, memory.bindings());
    } while (tracker.hasNewRaces());
    expectedMemory = memory;
    actualMemory = memory;
    expected = outputs;
  }

  int width() {
    return width;
  }

  DispatchSize dispatchSize() {
    return invocations.dispatchSize();
  }

  /** Returns a new copy of the inputs. */
  TestResources.Instance createInputs() {
    return resources.createInstance();
  }

  /**
   * Visits each expected value of the memory named {@code region} that differs from {@code initial}
   * or from the result of the latest {@link #findMismatch}.
   */
  void visitResults(String region, ByteBuffer initial, ResultVisitor visitor) {
    ByteBuffer reference = Objects.requireNonNull(expectedMemory.memory().get(region));
    ByteBuffer actual = Objects.requireNonNull(actualMemory.memory().get(region));
    ShadowMemory shadow = tracker.findShadowMemory(reference);
    for (int offset = 0; offset < reference.limit(); ) {
      ShadowMemory.Cell cell = findCellOrExactDword(shadow, offset);
      long bits = ShadowMemory.readBits(reference, cell.offset(), cell.size());
      if (bits != ShadowMemory.readBits(initial, cell.offset(), cell.size())
          || bits != ShadowMemory.readBits(actual, cell.offset(), cell.size())) {
        visitor.visitValue(reference, cell.offset(), cell.size(), cell.errorBound());
      }
      offset = cell.offset() + cell.size();
    }
  }

  private static ShadowMemory.Cell findCellOrExactDword(@Nullable ShadowMemory shadow, int offset) {
    return shadow == null
            || (offset % Integer.BYTES == 0
                && IntStream.range(offset, offset + Integer.BYTES)
                    .allMatch(i -> shadow.findCell(i).errorBound() == ErrorBound.EXACT))
        ? new ShadowMemory.Cell(offset, Integer.BYTES, ErrorBound.EXACT)
        : shadow.findCell(offset);
  }

  boolean hasOutput() {
    return countOutputBytes(false) > 0;
  }

  /** Returns whether any output has an error bound tight enough to detect an incorrect value. */
  boolean hasComparableOutput() {
    return countOutputBytes(true) > 0;
  }

  UndefinedValueTracker tracker() {
    return tracker;
  }

  /**
   * Returns the number of output bytes; with {@code comparableOnly}, only those with a tight error
   * bound.
   */
  int countOutputBytes(boolean comparableOnly) {
    int count = 0;
    for (ByteBuffer bytes : expectedMemory.memory().values()) {
      ShadowMemory memory = tracker.findShadowMemory(bytes);
      count += memory == null ? 0 : memory.countWrittenBytes(comparableOnly);
    }
    boolean hasOtherEffects =
        snapshot.instructions().stream().map(InstructionSnapshot::op).anyMatch(TestCase::isStore);
    for (InvocationOutput output : expected) {
      if (comparableOnly && tracker.isIndeterminate(output.result())) {
        continue;
      }
      // For a fragment shader without stores, the discard decision counts as an output.
      count += output.result() instanceof FragmentResult && !hasOtherEffects ? 1 : 0;
      for (Varyings values : output.values()) {
        for (VaryingComponent varying : values.values()) {
          long bits = Integer.toUnsignedLong(values.get(varying));
          boolean isComparable =
              comparator.getSignificantBits(varying) != 0
                  && ErrorBound.isComparable(
                      Type.B32, bits, tracker.getOutputErrorBound(values, varying));
          count += isComparable || !comparableOnly ? Integer.BYTES : 0;
        }
      }
    }
    return count;
  }

  /**
   * Runs {@code program} on the inputs, and describes its first result outside the error bounds.
   */
  Optional<String> findMismatch(ExecutableShader program) {
    return findMismatch(runProgram(program));
  }

  List<InvocationOutput> runProgram(ExecutableShader program) {
    actualMemory = resources.createInstance();
    return invocations.run(program, actualMemory.bindings());
  }

  List<InvocationOutput> expectedOutputs() {
    return expected;
  }

  TestResources resources() {
    return resources;
  }

  /** Compares {@code actual}, and the memory of the latest {@link #runProgram}. */
  Optional<String> findMismatch(List<InvocationOutput> actual) {
    Stream<Optional<String>> outputs =
        IntStream.range(0, expected.size())
            .mapToObj(i -> comparator.findMismatch(expected.get(i), actual.get(i)));
    Stream<Optional<String>> memory =
        expectedMemory.memory().entrySet().stream()
            .map(e ->
                comparator.findMismatch(
                    e.getKey(),
                    e.getValue(),
                    Objects.requireNonNull(actualMemory.memory().get(e.getKey()))));
    return Stream.concat(outputs, memory).flatMap(Optional::stream).findFirst();
  }

  private static boolean isStore(Op op) {
    return switch (op) {
      case STORE_OUTPUT, STORE, ATOMIC, IMAGE_STORE, IMAGE_ATOMIC -> true;
      default -> false;
    };
  }
}
