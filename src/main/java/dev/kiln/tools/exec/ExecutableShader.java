package dev.kiln.tools.exec;

import dev.kiln.elf.Tessellation;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A shader loaded into the simulator or the interpreter. Each stage takes a batch of inputs and
 * returns results in the same order. Consecutive inputs share a subgroup if the stage allows it.
 * Stores and atomics modify the {@link ResourceBindings} in place.
 */
public sealed interface ExecutableShader {
  /** A compute shader. */
  non-sealed interface Compute extends ExecutableShader {
    void dispatch(ResourceBindings bindings, DispatchSize dispatchSize);
  }

  /** A vertex shader. */
  non-sealed interface Vertex extends ExecutableShader {
    /**
     * Shades {@code vertices}, each of which contains the attributes and built-in indices of one
     * vertex.
     */
    List<Varyings> shade(ResourceBindings bindings, List<Varyings> vertices);
  }

  /** A tessellation control shader. */
  non-sealed interface TessControl extends ExecutableShader {
    /** Returns the tessellation mode that this stage declares. */
    Tessellation tessellation();

    /**
     * Shades {@code patches}. Each result contains the output control points, the per-patch outputs
     * and the tessellation levels.
     *
     * @param settings the merged mode of both tessellation stages
     */
    List<Primitive> shade(
        ResourceBindings bindings, Tessellation settings, List<Primitive> patches);
  }

  /** A tessellation evaluation shader. */
  non-sealed interface TessEvaluation extends ExecutableShader {
    /** Returns the tessellation mode that this stage declares. */
    Tessellation tessellation();

    /**
     * Returns one vertex for each (u, v, w) in {@code coordinates}. The shared values of {@code
     * patch} include its tessellation levels and primitive ID.
     */
    List<Varyings> shade(
        ResourceBindings bindings,
        Tessellation settings,
        Primitive patch,
        List<float[]> coordinates);
  }

  /** A geometry shader. */
  non-sealed interface Geometry extends ExecutableShader {
    /** Returns 1, 2 or 3 for an output topology of points, lines or triangles. */
    int verticesPerOutputPrimitive();

    /**
     * Returns, for each primitive, the strips of all its invocations in order. No strip is empty.
     */
    List<List<Strip>> shade(ResourceBindings bindings, List<Primitive> primitives);
  }

  /** A task shader. */
  non-sealed interface Task extends ExecutableShader {
    /**
     * Returns the WORKGROUP_COUNT and TASK_PAYLOAD that each workgroup emits.
     *
     * @param launch the WORKGROUP_COUNT and the other built-in inputs of the draw
     */
    List<Varyings> shade(ResourceBindings bindings, Varyings launch);
  }

  /** A mesh shader. */
  non-sealed interface Mesh extends ExecutableShader {
    /**
     * Returns the output of each workgroup.
     *
     * @param launch the WORKGROUP_COUNT, the TASK_PAYLOAD and the other built-in inputs of the draw
     */
    List<Meshlet> shade(ResourceBindings bindings, Varyings launch);
  }

  /** A fragment shader. */
  non-sealed interface Fragment extends ExecutableShader {
    /** Returns whether the shader uses sample shading. If so, every quad specifies a sample. */
    boolean runsPerSample();

    /** Returns whether the shader accepts quads of coarse pixels. */
    boolean runsPerCoarsePixel();

    /** Returns whether the depth and stencil tests run before the shader. */
    boolean usesEarlyFragmentTests();

    /** Returns four results for each quad, in pixel order. */
    List<FragmentResult> shade(ResourceBindings bindings, Polygon polygon, List<Quad> quads);

    /** Returns false only if the results are the shader's only effect. */
    default boolean hasSideEffects(ResourceBindings bindings) {
      return true;
    }

    /**
     * Returns the result of every covered pixel of {@code polygon}, or null unless they are proved
     * equal. The shader must have no side effects.
     *
     * @param quads one quad for each coverage pattern of the polygon
     */
    default @Nullable FragmentResult findUniformResult(
        ResourceBindings bindings, Polygon polygon, List<Quad> quads) {
      return null;
    }
  }
}
