/** Compares the statistics and the machine code of two runs, for {@code kiln diff}. */
@NullMarked
package dev.kiln.tools.diff;

import org.jspecify.annotations.NullMarked;
