package dev.kiln.opengl;

import java.util.List;

/**
 * A uniform or shader storage block, or one element of an array of them. It is descriptor {@code
 * element} of {@code binding} in {@code set}.
 *
 * @param bindingPoint OpenGL's initial binding point
 * @param size in bytes, with one element for an array that is sized at run time
 */
public record BufferBlock(
    String name,
    boolean isStorage,
    int set,
    int binding,
    int element,
    int bindingPoint,
    int size,
    List<Uniform> members) {}
