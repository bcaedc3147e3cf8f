/** The parser and the index of the algebraic rule language. */
@NullMarked
package dev.kiln.ir.rules;

import org.jspecify.annotations.NullMarked;
