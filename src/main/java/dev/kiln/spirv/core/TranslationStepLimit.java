package dev.kiln.spirv.core;

import dev.kiln.ir.ShaderException;
import dev.kiln.spirv.grammar.TranslationLimits;

/**
 * Counts the steps of one translation and enforces their limit, which bounds the cost of inlining
 * and of large values.
 */
public final class TranslationStepLimit {
  private long stepCount;

  void reset() {
    stepCount = 0;
  }

  public void addSteps(long count) {
    stepCount += count;
    if (stepCount > TranslationLimits.MAX_STEP_COUNT) {
      throw ShaderException.ofLimit(
          "after inlining, translating the shader exceeds the limit of "
              + TranslationLimits.MAX_STEP_COUNT
              + " steps");
    }
  }
}
