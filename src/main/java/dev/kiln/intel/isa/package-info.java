/** The instruction set of Intel Xe GPUs and its in-memory representation. */
@NullMarked
package dev.kiln.intel.isa;

import org.jspecify.annotations.NullMarked;
