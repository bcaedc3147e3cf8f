package dev.kiln.tools.interpreter;

import dev.kiln.ir.VaryingSlot;
import java.util.function.IntUnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * The outputs of a patch or a mesh workgroup, which are memory that its invocations share. An
 * element is a vertex or a primitive, or {@link StageIo#NO_VERTEX} for the per-patch outputs.
 */
final class SharedOutputs {

  private final UndefinedValueTracker tracker;
  private final ShaderInfoSnapshot info;
  private final IntUnaryOperator elementCounts;
  private final ShadowMemory memory;

  /** {@code elementCounts} returns the number of elements that have the output at an address. */
  SharedOutputs(Interpreter interpreter, int maxElementCount, IntUnaryOperator elementCounts) {
    tracker = interpreter.tracker();
    info = interpreter.info();
    this.elementCounts = elementCounts;
    memory = tracker.allocateTemporary("outputs", computeOffset(maxElementCount, 0));
  }

  LaneValue loadOutput(ShadowMemory.Accessor accessor, int element, int address) {
    return isDeclared(element, address)
        ? memory.load(computeOffset(element, address), Integer.BYTES, accessor)
        : LaneValue.UNKNOWN;
  }

  void storeOutput(ShadowMemory.Accessor accessor, int element, int address, LaneValue value) {
    if (isDeclared(element, address)) {
      memory.store(computeOffset(element, address), Integer.BYTES, value, accessor);
    } else {
      tracker.reportUndefinedBehavior("out-of-bounds store");
    }
  }

  /** Returns the final value of an output, or null if it was not written. */
  @Nullable LaneValue findOutput(int element, int address) {
    int offset = computeOffset(element, address);
    return memory.isWritten(offset) ? memory.readUntracked(offset, Integer.BYTES) : null;
  }

  private boolean isDeclared(int element, int address) {
    return info.hasOutput(address) && element < elementCounts.applyAsInt(address);
  }

  private static int computeOffset(int element, int address) {
    return ((element - StageIo.NO_VERTEX) * VaryingSlot.ADDRESS_COUNT + address) * Integer.BYTES;
  }
}
