/** The latency model and the cycle estimate. */
@NullMarked
package dev.kiln.intel.isa.timing;

import org.jspecify.annotations.NullMarked;
