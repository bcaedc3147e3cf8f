/**
 * Stage-specific code generation: thread payloads, push data, inputs, outputs and thread
 * termination.
 */
@NullMarked
package dev.kiln.intel.stage;

import org.jspecify.annotations.NullMarked;
