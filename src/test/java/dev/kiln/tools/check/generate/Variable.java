package dev.kiln.tools.check.generate;

/**
 * A variable in scope.
 *
 * @param uniform whether only uniform values are assigned to it; divergent control flow can still
 *     make it divergent
 */
record Variable(String name, GlslScalarType type, boolean uniform, boolean writable) {}
