/**
 * Reference implementations of Vulkan's formats, images and samplers, shared by the simulator and
 * the interpreter. A texel is an array of the dwords that a shader reads: float bits, unless the
 * format is an integer format.
 */
@NullMarked
package dev.kiln.image;

import org.jspecify.annotations.NullMarked;
