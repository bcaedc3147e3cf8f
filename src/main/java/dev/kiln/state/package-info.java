/** The graphics pipeline state that affects code generation. */
@NullMarked
package dev.kiln.state;

import org.jspecify.annotations.NullMarked;
