package dev.kiln.elf;

/**
 * A transform-feedback output: consecutive dwords of one slot.
 *
 * @param stream the vertex stream
 * @param buffer the transform-feedback buffer
 * @param stride the byte stride between vertices in that buffer
 * @param offset the byte offset within a vertex in that buffer
 * @param slot the vertex slot that is read
 * @param componentMask the captured dwords of that slot
 */
public record Capture(
    int stream, int buffer, int stride, int offset, int slot, int componentMask) {}
