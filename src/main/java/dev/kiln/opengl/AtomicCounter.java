package dev.kiln.opengl;

/**
 * An atomic counter, or an array of them that are 4 bytes apart.
 *
 * @param arrayLength 0 if the counter is not an array
 * @param binding OpenGL's binding point, and the storage buffer's binding in {@link
 *     OpenGlProgram#ATOMIC_COUNTER_SET}
 */
public record AtomicCounter(String name, int arrayLength, int binding, int offset) {}
