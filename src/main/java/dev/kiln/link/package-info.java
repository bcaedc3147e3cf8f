/** Cross-stage optimization of the varyings of a pipeline. */
@NullMarked
package dev.kiln.link;

import org.jspecify.annotations.NullMarked;
