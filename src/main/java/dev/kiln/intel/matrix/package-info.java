/** Instruction selection for matrix products, whose accumulators are updated in place. */
@NullMarked
package dev.kiln.intel.matrix;

import org.jspecify.annotations.NullMarked;
