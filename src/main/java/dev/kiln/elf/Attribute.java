package dev.kiln.elf;

/**
 * One four-component input that the setup stage delivers to a fragment shader. The driver finds its
 * slot by kind and location in the previous stage's {@link Outputs}.
 *
 * @param index the index among the attributes in the payload
 * @param kind generic, distances, the point coordinate, or the primitive ID, which the hardware
 *     supplies unless a geometry shader writes it
 * @param location the location
 * @param componentMask the components that the code reads
 * @param flat whether it has the provoking vertex's value (constant interpolation)
 */
public record Attribute(
    int index, Varying.Kind kind, int location, int componentMask, boolean flat) {}
