/** The SPIR-V front end: reads and validates a module, and translates an entry point to IR. */
@NullMarked
package dev.kiln.spirv;

import org.jspecify.annotations.NullMarked;
