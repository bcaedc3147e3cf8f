/** Lowers and selects texture and storage-image instructions. */
@NullMarked
package dev.kiln.intel.message.sampler;

import org.jspecify.annotations.NullMarked;
