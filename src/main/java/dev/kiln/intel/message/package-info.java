/** Memory, image and sampler operations, as messages to the GPU's shared functions. */
@NullMarked
package dev.kiln.intel.message;

import org.jspecify.annotations.NullMarked;
