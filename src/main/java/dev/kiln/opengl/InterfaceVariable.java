package dev.kiln.opengl;

/**
 * A vertex attribute or a fragment output.
 *
 * @param arrayLength 0 if the variable is not an array
 * @param location OpenGL's location
 * @param slot the location in the lowered SPIR-V, where a dual-slot column counts twice
 * @param index the blend source of a fragment output
 */
public record InterfaceVariable(
    String name,
    GlslType.Numeric type,
    int arrayLength,
    int location,
    int slot,
    int component,
    int index) {}
