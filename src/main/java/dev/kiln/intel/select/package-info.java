/**
 * Instruction selection for arithmetic and control flow, and the pass that dispatches other IR
 * instructions to their selectors.
 */
@NullMarked
package dev.kiln.intel.select;

import org.jspecify.annotations.NullMarked;
