package dev.kiln.spirv.grammar;

import org.jspecify.annotations.Nullable;

/** The execution modes of Vulkan and OpenGL, named as in the SPIR-V specification. */
public enum ExecutionMode {
  Invocations(0),
  SpacingEqual(1),
  SpacingFractionalEven(2),
  SpacingFractionalOdd(3),
  VertexOrderCw(4),
  VertexOrderCcw(5),
  // As in Mesa's Vulkan driver, FragCoord is the same with and without these three modes.
  PixelCenterInteger(6),
  OriginUpperLeft(7),
  OriginLowerLeft(8),
  EarlyFragmentTests(9),
  PointMode(10),
  Xfb(11),
  DepthReplacing(12),
  DepthGreater(14),
  DepthLess(15),
  DepthUnchanged(16),
  LocalSize(17),
  InputPoints(19),
  InputLines(20),
  InputLinesAdjacency(21),
  Triangles(22),
  InputTrianglesAdjacency(23),
  Quads(24),
  Isolines(25),
  OutputVertices(26),
  OutputPoints(27),
  OutputLineStrip(28),
  OutputTriangleStrip(29),
  LocalSizeId(38),
  SubgroupUniformControlFlowKHR(4421),
  PostDepthCoverage(4446),
  DenormPreserve(4459),
  DenormFlushToZero(4460),
  SignedZeroInfNanPreserve(4461),
  RoundingModeRTE(4462),
  RoundingModeRTZ(4463),
  StencilRefReplacingEXT(5027),
  QuadDerivativesKHR(5088),
  RequireFullQuadsKHR(5089),
  OutputLinesEXT(5269),
  OutputPrimitivesEXT(5270),
  DerivativeGroupQuadsKHR(5289),
  DerivativeGroupLinearKHR(5290),
  OutputTrianglesEXT(5298),
  PixelInterlockOrderedEXT(5366),
  PixelInterlockUnorderedEXT(5367),
  SampleInterlockOrderedEXT(5368),
  SampleInterlockUnorderedEXT(5369),
  MaximallyReconvergesKHR(6023),
  FPFastMathDefault(6028);

  private static final ExecutionMode[] ALL = values();

  public final int number;

  ExecutionMode(int number) {
    this.number = number;
  }

  public static @Nullable ExecutionMode find(int number) {
    for (ExecutionMode mode : ALL) {
      if (mode.number == number) {
        return mode;
      }
    }
    return null;
  }
}
