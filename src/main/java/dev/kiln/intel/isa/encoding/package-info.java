/** Encodes, compacts and decodes machine instructions. */
@NullMarked
package dev.kiln.intel.isa.encoding;

import org.jspecify.annotations.NullMarked;
