/** The IR builder, the rewriters that passes extend, SSA construction and the IR validator. */
@NullMarked
package dev.kiln.ir.build;

import org.jspecify.annotations.NullMarked;
