package dev.kiln.tools.exec;

import java.util.List;

/**
 * A patch, or the input primitive of a geometry shader.
 *
 * @param shared the per-primitive values: primitive ID, view, patch variables and tessellation
 *     levels
 */
public record Primitive(List<Varyings> vertices, Varyings shared) {}
