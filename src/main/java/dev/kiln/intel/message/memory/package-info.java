/** Lowers and selects buffer, shared-memory and scratch accesses, fences and barriers. */
@NullMarked
package dev.kiln.intel.message.memory;

import org.jspecify.annotations.NullMarked;
