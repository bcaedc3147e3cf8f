/** Helpers shared by the tests of all packages. */
@NullMarked
package dev.kiln.testing;

import org.jspecify.annotations.NullMarked;
