package dev.kiln.tools.exec.scene;

import java.util.List;

/** A top-level acceleration structure. */
public record Scene(List<Instance> instances) {
  public Scene {
    instances = List.copyOf(instances);
  }

  /**
   * A placement of a bottom-level acceleration structure, with the fields of Vulkan's instance.
   *
   * @param transform the invertible transform from object space to world space
   */
  public record Instance(
      List<Geometry> geometries,
      AffineTransform transform,
      int customIndex,
      int mask,
      int recordOffset,
      int flags) {
    public static final int DISABLE_FACE_CULLING = 1;
    public static final int FLIP_FACING = 1 << 1;
    public static final int FORCE_OPAQUE = 1 << 2;
    public static final int FORCE_NON_OPAQUE = 1 << 3;

    public Instance {
      geometries = List.copyOf(geometries);
    }

    public boolean hasFlag(int flag) {
      return (flags & flag) != 0;
    }
  }
}
