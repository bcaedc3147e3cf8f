package dev.kiln.tools.exec;

import java.util.List;

/**
 * The workgroup counts of a dispatch.
 *
 * @param workgroupSize x, y and z for a shader whose workgroup size is set at dispatch; otherwise
 *     empty
 */
public record DispatchSize(int x, int y, int z, List<Integer> workgroupSize) {
  public DispatchSize(int x, int y, int z) {
    this(x, y, z, List.of());
  }
}
