/** Lowers and selects fragment inputs and render-target writes. */
@NullMarked
package dev.kiln.intel.stage.fragment;

import org.jspecify.annotations.NullMarked;
