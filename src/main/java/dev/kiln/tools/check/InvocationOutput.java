package dev.kiln.tools.check;

import dev.kiln.tools.exec.Varyings;
import java.util.List;

/**
 * The output of a stage for one vertex, patch, primitive or pixel.
 *
 * @param result the object that the shader returned for it
 * @param structure must match before values are compared: whether a pixel survives, or the strip
 *     lengths
 */
record InvocationOutput(String name, Object result, String structure, List<Varyings> values) {}
