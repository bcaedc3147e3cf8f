/** Reads the pipelines in Fossilize archives, as Steam and the Fossilize layer write them. */
@NullMarked
package dev.kiln.tools.fossilize;

import org.jspecify.annotations.NullMarked;
