/**
 * The machine IR: hardware instructions with virtual registers, and the builder that legalizes
 * them.
 */
@NullMarked
package dev.kiln.intel.mir;

import org.jspecify.annotations.NullMarked;
