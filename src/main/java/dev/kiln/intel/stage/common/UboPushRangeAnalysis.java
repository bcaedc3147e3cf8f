package dev.kiln.intel.stage.common;

import static dev.kiln.ir.Ir.NONE;
import static dev.kiln.memory.PowersOfTwo.alignUp;

import dev.kiln.ir.Ir;
import dev.kiln.ir.MemoryAccessFlags;
import dev.kiln.ir.ResourceTable;
import dev.kiln.ir.Type;
import java.util.Arrays;

/**
 * Chooses the uniform buffer ranges that a graphics stage receives in registers: the spans of the
 * most frequently read blocks, where a block is 2 KB of one descriptor.
 */
public final class UboPushRangeAnalysis {
  static final int MAX_RANGES = 3;

  /** The result of {@link #findRange} for a load that is not pushed. */
  static final int NOT_PUSHED = -1;

  private static final int MAX_BLOCKS = 16;

  /** The bytes of one block that are read at constant offsets. */
  private static final class Span {
    int resource;
    int element;
    int start;
    int end;
    int readCount;
  }

  // After chooseRanges(), the chosen spans come first.
  private final Span[] spans = new Span[MAX_BLOCKS];
  private final ResourceTable resources;
  private int spanCount;

  UboPushRangeAnalysis(ResourceTable resources) {
    this.resources = resources;
    Arrays.setAll(spans, _ -> new Span());
  }

  void clear() {
    spanCount = 0;
  }

  /** Records {@code load} if its descriptor and offset are constant. */
  void recordLoad(Ir ir, int load) {
    if (!hasConstantAddress(ir, load)) {
      return;
    }
    int start = (int) ir.constantBits(ir.src1(load));
    int index = 0;
    while (index < spanCount
        && !(hasSameDescriptor(spans[index], ir, load)
            && getBlockIndex(spans[index].start) == getBlockIndex(start))) {
      index++;
    }
    if (index == MAX_BLOCKS) {
      return;
    }
    Span span = spans[index];
    if (index == spanCount) {
      spanCount++;
      span.resource = ir.immediate(ir.src0(load), 0);
      span.element = getArrayElement(ir, load);
      span.start = start;
      span.end = start;
      span.readCount = 0;
    }
    span.start = Math.min(span.start, start);
    span.end = Math.max(span.end, start + Type.totalByteSize(ir.type(load)));
    span.readCount++;
  }

  /**
   * Keeps the most frequently read spans, aligned to {@code registerBytes}, up to {@code
   * budgetBytes} in total.
   */
  public void chooseRanges(int budgetBytes, int registerBytes) {
    int remainingBytes = budgetBytes & -registerBytes;
    int chosenCount = 0;
    for (; chosenCount < Math.min(spanCount, MAX_RANGES) && remainingBytes > 0; chosenCount++) {
      Span span = moveMostReadSpanTo(chosenCount);
      span.start &= -registerBytes;
      span.end = Math.min(alignUp(span.end, registerBytes), span.start + remainingBytes);
      remainingBytes -= span.end - span.start;
    }
    spanCount = chosenCount;
  }

  private Span moveMostReadSpanTo(int index) {
    for (int other = index + 1; other < spanCount; other++) {
      if (spans[other].readCount > spans[index].readCount) {
        Span better = spans[other];
        spans[other] = spans[index];
        spans[index] = better;
      }
    }
    return spans[index];
  }

  /** Returns the range that entirely contains {@code load}, or {@link #NOT_PUSHED}. */
  int findRange(Ir ir, int load) {
    if (spanCount > 0 && hasConstantAddress(ir, load)) {
      int start = (int) ir.constantBits(ir.src1(load));
      for (int range = 0; range < spanCount; range++) {
        Span span = spans[range];
        if (hasSameDescriptor(span, ir, load)
            && start >= span.start
            && start + Type.totalByteSize(ir.type(load)) <= span.end) {
          return range;
        }
      }
    }
    return NOT_PUSHED;
  }

  int resource(int range) {
    return spans[range].resource;
  }

  int element(int range) {
    return spans[range].element;
  }

  int start(int range) {
    return spans[range].start;
  }

  private boolean hasConstantAddress(Ir ir, int load) {
    int base = ir.src0(load);
    return MemoryAccessFlags.space(ir.immediate(load, 0)) == MemoryAccessFlags.UNIFORM
        && !MemoryAccessFlags.hasQualifier(ir.immediate(load, 0), MemoryAccessFlags.VOLATILE)
        && resources.isKnownDescriptor(ir, base)
        && ir.isConstant(ir.src1(load))
        && ir.constantBits(ir.src1(load)) < Integer.MAX_VALUE / 2
        && ir.constantBits(ir.src1(load)) % Type.byteSize(ir.type(load)) == 0;
  }

  private static boolean hasSameDescriptor(Span span, Ir ir, int load) {
    return span.resource == ir.immediate(ir.src0(load), 0)
        && span.element == getArrayElement(ir, load);
  }

  private static int getArrayElement(Ir ir, int load) {
    int index = ir.src0(ir.src0(load));
    return index == NONE ? 0 : (int) ir.constantBits(index);
  }

  private static int getBlockIndex(int offset) {
    return offset / PushDataReader.MAX_BYTES;
  }
}
