/** The SPIR-V enumerations that Kiln uses, and its limits on modules. */
@NullMarked
package dev.kiln.spirv.grammar;

import org.jspecify.annotations.NullMarked;
