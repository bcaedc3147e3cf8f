/**
 * The implementation of {@link dev.kiln.Compiler}. The module does not export this package; Kiln's
 * own tools use it to run the phases of {@link dev.kiln.internal.CompilerPipeline} individually.
 */
@NullMarked
package dev.kiln.internal;

import org.jspecify.annotations.NullMarked;
