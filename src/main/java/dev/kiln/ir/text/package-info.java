/** The printer and parser of the text form of the IR. */
@NullMarked
package dev.kiln.ir.text;

import org.jspecify.annotations.NullMarked;
