/** The types, values and state that all instruction translators share. */
@NullMarked
package dev.kiln.spirv.core;

import org.jspecify.annotations.NullMarked;
