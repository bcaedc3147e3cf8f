/**
 * The target-independent IR: scalar SSA with structured control flow, stored in columns indexed by
 * instruction.
 */
@NullMarked
package dev.kiln.ir;

import org.jspecify.annotations.NullMarked;
