package dev.kiln.tools.exec;

/** The built-in variables that pass between shader stages and fixed-function units. */
public enum BuiltInVariable {
  POSITION(4),
  POINT_SIZE(1),
  CLIP_DISTANCE(8),
  CULL_DISTANCE(8),
  LAYER(1),
  VIEWPORT_INDEX(1),
  PRIMITIVE_SHADING_RATE(1),
  PRIMITIVE_ID(1),
  VIEW_INDEX(1),
  /** Includes the base vertex. */
  VERTEX_INDEX(1),
  /** Includes the base instance. */
  INSTANCE_INDEX(1),
  BASE_VERTEX(1),
  BASE_INSTANCE(1),
  DRAW_INDEX(1),
  TESS_LEVEL_OUTER(4),
  TESS_LEVEL_INNER(2),
  /** An interpolated input that the rasterizer generates for points. */
  POINT_COORD(2),
  FRAG_DEPTH(1),
  FRAG_STENCIL(1),
  /** Nonzero if a mesh shader's primitive is culled. */
  CULL_PRIMITIVE(1),
  /** The number of task or mesh workgroups in x, y and z. */
  WORKGROUP_COUNT(3),
  /** The dwords that a task workgroup passes to its mesh workgroups. */
  TASK_PAYLOAD(16376),
  /** 1 if the last vertex of a mesh shader's primitive is the provoking vertex. */
  LAST_VERTEX_PROVOKES(1),
  /** Set only for a mesh shader's primitive: 1 if its data was copied to the provoking vertex. */
  PRIMITIVES_IN_VERTICES(1),
  SAMPLE_MASK(1);

  private final int componentCount;

  BuiltInVariable(int componentCount) {
    this.componentCount = componentCount;
  }

  /** Returns the maximum number of components or array elements. */
  public int componentCount() {
    return componentCount;
  }
}
