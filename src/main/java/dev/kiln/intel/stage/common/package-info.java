/** Thread payloads, pushed data and the other state that all stages share. */
@NullMarked
package dev.kiln.intel.stage.common;

import org.jspecify.annotations.NullMarked;
