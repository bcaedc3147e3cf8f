package dev.kiln.tools.exec.graphics;

import dev.kiln.tools.exec.Quad;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The samples that a convex outline covers: for each row and sample index, one span of columns. The
 * rows are whole rows of quads.
 */
final class CoveredRegion {
  final int top;
  final int bottom;

  private final int sampleCount;
  private final int[] starts;
  private final int[] ends;

  /** Creates an empty region in the even range of rows [{@code top}, {@code bottom}). */
  CoveredRegion(int top, int bottom, int sampleCount) {
    this.top = top;
    this.bottom = bottom;
    this.sampleCount = sampleCount;
    starts = new int[Math.max(bottom - top, 0) * sampleCount];
    ends = new int[starts.length];
  }

  void setSpan(int y, int sample, int start, int end) {
    starts[getSpanIndex(y, sample)] = start;
    ends[getSpanIndex(y, sample)] = end;
  }

  int getStart(int y, int sample) {
    return starts[getSpanIndex(y, sample)];
  }

  int getEnd(int y, int sample) {
    return ends[getSpanIndex(y, sample)];
  }

  /**
   * Returns, in row-major order, up to {@code maxCount} quads that have a covered sample and, if
   * {@code observed} is not null, an observed pixel.
   */
  List<Quad> findQuads(@Nullable ObservedPixels observed, int maxCount) {
    List<Quad> quads = new ArrayList<>();
    for (int y = top; y < bottom; y += 2) {
      int end = Arrays.stream(ends, getSpanIndex(y, 0), getSpanIndex(y + 2, 0)).max().orElse(0);
      for (int x = findNextBoundary(-1, y) & ~1; x < end; x += 2) {
        x = observed == null ? x : observed.findNextQuad(x, y);
        if (x >= end || quads.size() == maxCount) {
          break;
        }
        Quad quad = createQuad(x, y);
        if (quad != null) {
          quads.add(quad);
        }
      }
    }
    return quads;
  }

  /** Returns one quad for each distinct combination of four coverage masks. */
  List<Quad> findDistinctQuads() {
    Map<List<Integer>, Quad> quads = new LinkedHashMap<>();
    for (int y = top; y < bottom; y += 2) {
      // Coverage changes only where a span starts or ends: in that quad and the next one.
      for (int boundary = findNextBoundary(-1, y);
          boundary != Integer.MAX_VALUE;
          boundary = findNextBoundary(boundary, y)) {
        for (int x = boundary & ~1; x <= boundary + 1; x += 2) {
          Quad quad = createQuad(x, y);
          if (quad != null) {
            quads.putIfAbsent(quad.coverage(), quad);
          }
        }
      }
    }
    return List.copyOf(quads.values());
  }

  /**
   * Returns the first column after {@code x} at which a span in the quad row {@code y} starts or
   * ends, or {@link Integer#MAX_VALUE}.
   */
  private int findNextBoundary(int x, int y) {
    int nearest = Integer.MAX_VALUE;
    for (int span = getSpanIndex(y, 0); span < getSpanIndex(y + 2, 0); span++) {
      if (starts[span] < ends[span] && ends[span] > x) {
        nearest = Math.min(nearest, starts[span] > x ? starts[span] : ends[span]);
      }
    }
    return nearest;
  }

  private @Nullable Quad createQuad(int x, int y) {
    int topLeft = getMask(x, y);
    int topRight = getMask(x + 1, y);
    int bottomLeft = getMask(x, y + 1);
    int bottomRight = getMask(x + 1, y + 1);
    return (topLeft | topRight | bottomLeft | bottomRight) == 0
        ? null
        : new Quad(x, y, List.of(topLeft, topRight, bottomLeft, bottomRight), Quad.WHOLE_PIXEL);
  }

  private int getMask(int x, int y) {
    int mask = 0;
    for (int sample = 0; sample < sampleCount; sample++) {
      mask |= x >= getStart(y, sample) && x < getEnd(y, sample) ? 1 << sample : 0;
    }
    return mask;
  }

  private int getSpanIndex(int y, int sample) {
    return (y - top) * sampleCount + sample;
  }
}
