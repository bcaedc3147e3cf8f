/**
 * Simulates Intel GPU machine code. The simulator is based on the hardware documentation and shares
 * only the decoder and the ELF reader with the compiler.
 */
@NullMarked
package dev.kiln.sim;

import org.jspecify.annotations.NullMarked;
