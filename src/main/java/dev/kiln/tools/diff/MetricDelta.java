package dev.kiln.tools.diff;

/**
 * The change of a metric in one shader.
 *
 * @param kernelIndex the kernel that it describes, or {@link #ALL_KERNELS}
 */
record MetricDelta(ShaderPair shader, int kernelIndex, Change change) {
  static final int ALL_KERNELS = -1;

  String formatName() {
    return kernelIndex == ALL_KERNELS ? shader.toString() : shader.formatKernel(kernelIndex);
  }

  @Override
  public String toString() {
    return formatName() + ": " + change;
  }
}
