/** Logical sends, their descriptors and their payloads. */
@NullMarked
package dev.kiln.intel.message.send;

import org.jspecify.annotations.NullMarked;
