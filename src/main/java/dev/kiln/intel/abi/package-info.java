/**
 * The metadata that the back end records during compilation, and the writer that stores it with the
 * code in an ELF file.
 */
@NullMarked
package dev.kiln.intel.abi;

import org.jspecify.annotations.NullMarked;
