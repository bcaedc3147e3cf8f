/**
 * Register allocation: coalescing, linear scan, spilling, and the rewrite to hardware registers.
 */
@NullMarked
package dev.kiln.intel.regalloc;

import org.jspecify.annotations.NullMarked;
