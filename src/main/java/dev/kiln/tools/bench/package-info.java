/** Times warm compiles through the public API. */
@NullMarked
package dev.kiln.tools.bench;

import org.jspecify.annotations.NullMarked;
