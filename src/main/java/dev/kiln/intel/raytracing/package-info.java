/** Lowers ray queries to accesses of the ray tracing unit's stacks, and selects its message. */
@NullMarked
package dev.kiln.intel.raytracing;

import org.jspecify.annotations.NullMarked;
