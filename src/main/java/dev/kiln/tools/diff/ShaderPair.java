package dev.kiln.tools.diff;

/** One entry point in both runs. */
record ShaderPair(ShaderRows before, ShaderRows after) {
  /** The kernels that both runs have: the primary one, at any widths, and perhaps a wider one. */
  int sharedKernelCount() {
    return Math.min(before.kernels().size(), after.kernels().size());
  }

  boolean hasWidthChange() {
    return !before.hasSameWidths(after);
  }

  @Override
  public String toString() {
    return hasWidthChange() ? before + " -> " + after.formatWidths() : before.toString();
  }

  /** Names the shared kernel {@code index}. */
  String formatKernel(int index) {
    int beforeWidth = before.kernels().get(index).simd();
    int afterWidth = after.kernels().get(index).simd();
    return before.formatName()
        + " SIMD"
        + beforeWidth
        + (afterWidth == beforeWidth ? "" : " -> SIMD" + afterWidth);
  }
}
