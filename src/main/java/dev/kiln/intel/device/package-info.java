/** The table of target GPUs: their features, errata and register counts. */
@NullMarked
package dev.kiln.intel.device;

import org.jspecify.annotations.NullMarked;
