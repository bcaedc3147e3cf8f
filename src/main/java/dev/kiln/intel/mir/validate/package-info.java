/**
 * Validators of the machine IR and of its register allocation. They read the instructions directly
 * and use none of the analyses that the machine passes depend on.
 */
@NullMarked
package dev.kiln.intel.mir.validate;

import org.jspecify.annotations.NullMarked;
