package dev.kiln.elf;

/**
 * One 32-bit component that passes between two linked stages.
 *
 * @param patch whether it is per patch instead of per vertex
 * @param location its declared location
 * @param component its declared component
 * @param packedLocation the location that {@link Varying} and {@link Attribute} give for it
 * @param packedComponent its component in that location
 */
public record PackedVarying(
    boolean patch, int location, int component, int packedLocation, int packedComponent) {}
