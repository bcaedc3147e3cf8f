/** Prints machine instructions in the syntax of iga64. */
@NullMarked
package dev.kiln.intel.isa.print;

import org.jspecify.annotations.NullMarked;
