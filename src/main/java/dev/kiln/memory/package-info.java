/**
 * Off-heap columns and bit sets, and bulk operations on them. No native address is exposed outside
 * this package.
 */
@NullMarked
package dev.kiln.memory;

import org.jspecify.annotations.NullMarked;
