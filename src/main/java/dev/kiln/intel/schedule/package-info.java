/**
 * Instruction scheduling, which reorders each basic block to hide latency within the register
 * budget.
 */
@NullMarked
package dev.kiln.intel.schedule;

import org.jspecify.annotations.NullMarked;
