package dev.kiln.tools.exec;

import java.util.List;

/**
 * The output of one mesh workgroup.
 *
 * @param vertices every vertex that the shader declares
 * @param primitives the emitted primitives, culled or not. A vertex whose index is undefined or out
 *     of range has no components.
 */
public record Meshlet(List<Varyings> vertices, List<Primitive> primitives) {}
