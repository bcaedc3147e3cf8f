package dev.kiln.tools.exec.graphics;

import org.jspecify.annotations.Nullable;

/** The state of the fixed-function units, with Vulkan semantics. */
public final class FixedFunctionState {
  public int patchSize = 3;

  /** The viewport, or null for the entire framebuffer. */
  public @Nullable Viewport viewport;

  /** Whether the last vertex of a primitive is the provoking one, instead of the first. */
  public boolean lastVertexProvokes;

  /** Whether the view volume has depths from -w to w, instead of from 0 to w. */
  public boolean hasNegativeDepthRange;

  /** Whether the origin of the tessellation domain is at the lower left, which reverses winding. */
  public boolean hasLowerLeftDomainOrigin;

  /** One bit for each clip distance that clips. */
  public int clipDistanceMask = 0xff;

  /** Whether points have the size that a shader writes, instead of one pixel. */
  public boolean usesShaderPointSize = true;

  /** Whether the second point coordinate is 0 in the last row of a point, instead of the first. */
  public boolean flipsPointCoordinate;

  public ShadingRateState shadingRate = ShadingRateState.DEFAULT;
  public boolean discardsPrimitives;
  public PolygonMode polygonMode = PolygonMode.FILL;
  public boolean frontIsClockwise;
  public boolean cullsFront;
  public boolean cullsBack;
  public float lineWidth = 1;
  public boolean clampsDepth;

  /** Whether a floating-point attachment accepts depths outside [0, 1]. */
  public boolean allowsAnyDepth;

  public boolean biasesDepth;
  public float depthBiasConstant;
  public float depthBiasSlope;
  public float depthBiasClamp;
  public final DepthStencil depthStencil = new DepthStencil();
  public final ColorBlend colorBlend = new ColorBlend();

  /** The transform from normalized device coordinates to framebuffer coordinates. */
  public record Viewport(
      double x, double y, double width, double height, double minDepth, double maxDepth) {}

  /** The rasterization mode of triangles ({@code VkPolygonMode}). */
  public enum PolygonMode {
    FILL,
    LINE,
    POINT
  }
}
