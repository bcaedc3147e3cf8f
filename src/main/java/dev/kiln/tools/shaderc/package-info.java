/**
 * Runs shaderc in a separate process, because some sources crash it and it cannot be interrupted.
 */
@NullMarked
package dev.kiln.tools.shaderc;

import org.jspecify.annotations.NullMarked;
