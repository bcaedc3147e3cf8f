/**
 * Parses and runs Amber tests in AmberScript or VkScript. {@link dev.kiln.amber.Amber} is the entry
 * point. A script is parsed completely before its first step runs.
 */
@NullMarked
package dev.kiln.amber;

import org.jspecify.annotations.NullMarked;
