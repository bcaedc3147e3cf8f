/** The Intel back end: its targets and its pass pipeline. */
@NullMarked
package dev.kiln.intel;

import org.jspecify.annotations.NullMarked;
