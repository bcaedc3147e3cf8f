/** The backend for Intel's Level Zero driver, through the Foreign Function API. */
@NullMarked
package dev.kiln.runtime.levelzero;

import org.jspecify.annotations.NullMarked;
