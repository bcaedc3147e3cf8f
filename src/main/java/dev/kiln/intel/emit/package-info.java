/**
 * Code emission for register-allocated code: erratum workarounds, the software scoreboard and
 * branch targets.
 */
@NullMarked
package dev.kiln.intel.emit;

import org.jspecify.annotations.NullMarked;
