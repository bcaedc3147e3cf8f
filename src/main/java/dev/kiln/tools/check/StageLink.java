package dev.kiln.tools.check;

import dev.kiln.tools.interpreter.ErrorBound;
import java.util.function.IntToLongFunction;
import org.jspecify.annotations.Nullable;

/**
 * What a test case takes from the previous stage of a pipeline.
 *
 * @param resources those of the previous stage, or null if there is none
 * @param feed the inputs of the reference
 * @param inputErrorBounds the error bound of each of those inputs, by address
 */
record StageLink(
    @Nullable TestResources resources, VaryingFeed feed, IntToLongFunction inputErrorBounds) {
  static final StageLink NONE = new StageLink(null, VaryingFeed.EMPTY, _ -> ErrorBound.EXACT);
}
