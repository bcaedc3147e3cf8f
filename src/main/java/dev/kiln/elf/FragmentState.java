package dev.kiln.elf;

import java.util.Collections;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;

/**
 * The state of a fragment shader.
 *
 * @param barycentrics the barycentric coordinates in the payload
 * @param payload the other optional payload fields
 * @param features the hardware features that the driver must enable
 * @param computedDepth whether and how the shader replaces the depth
 * @param renderTargetMask the color targets that it writes; target i is binding-table entry i, and
 *     entry 0 is a null surface if the pipeline has no target 0
 * @param attributes its inputs, in ascending index order
 * @param primitiveInputs its per-primitive inputs, with their slots in the payload before the
 *     attributes
 */
public record FragmentState(
    Set<Barycentric> barycentrics,
    Set<Payload> payload,
    Set<Feature> features,
    ComputedDepth computedDepth,
    int renderTargetMask,
    List<Attribute> attributes,
    List<Varying> primitiveInputs)
    implements StageState {
  /** Copies the collections; the sets iterate in their enums' order. */
  public FragmentState {
    barycentrics = copyInEnumOrder(barycentrics);
    payload = copyInEnumOrder(payload);
    features = copyInEnumOrder(features);
    attributes = List.copyOf(attributes);
    primitiveInputs = List.copyOf(primitiveInputs);
  }

  private static <E extends Enum<E>> Set<E> copyInEnumOrder(Set<E> set) {
    return set.isEmpty() ? Set.of() : Collections.unmodifiableSet(EnumSet.copyOf(set));
  }

  @Override
  public Kind kind() {
    return Kind.FRAGMENT;
  }

  /** The number of attributes in the payload, counting any gaps. */
  public int attributeCount() {
    return attributes.isEmpty() ? 0 : attributes.getLast().index() + 1;
  }

  /** The barycentric modes, in the order of the payload and of the bits of 3DSTATE_WM. */
  public enum Barycentric implements StoredEnum {
    /** Perspective-correct, at the pixel center. */
    PERSPECTIVE_PIXEL(0),
    /** Perspective-correct, at the centroid. */
    PERSPECTIVE_CENTROID(1),
    /** Perspective-correct, at the sample. */
    PERSPECTIVE_SAMPLE(2),
    /** Linear in screen space, at the pixel center. */
    LINEAR_PIXEL(3),
    /** Linear in screen space, at the centroid. */
    LINEAR_CENTROID(4),
    /** Linear in screen space, at the sample. */
    LINEAR_SAMPLE(5);

    private final int code;

    Barycentric(int code) {
      this.code = code;
    }

    @Override
    public int code() {
      return code;
    }
  }

  /** The optional fields of the payload. */
  public enum Payload implements StoredEnum {
    /** The interpolated depth. */
    SOURCE_DEPTH(0),
    /** The interpolated clip-space w. */
    SOURCE_W(1),
    /** The sample's position in its pixel, as a byte each for x and y, in 1/16ths. */
    POSITION_OFFSETS(2),
    /** The input coverage mask. */
    COVERAGE_MASK(3),
    /** The source depth and w plane coefficients, in one register after all other fields. */
    DEPTH_PLANE(4);

    private final int code;

    Payload(int code) {
      this.code = code;
    }

    @Override
    public int code() {
      return code;
    }
  }

  /** The hardware features that a fragment shader uses. */
  public enum Feature implements StoredEnum {
    /** The shader runs once per sample, if the draw has more than one. */
    PER_SAMPLE(0),
    /** The shader may discard pixels. */
    KILLS_PIXELS(1),
    /** The render-target writes contain a sample mask. */
    WRITES_SAMPLE_MASK(2),
    /** The render-target writes contain a stencil reference. */
    WRITES_STENCIL(3),
    /** The render-target write contains two colors. */
    DUAL_SOURCE(4),
    /** Depth and stencil tests run before the shader. */
    EARLY_FRAGMENT_TESTS(5),
    /** The input coverage mask is the result of the depth and stencil tests. */
    POST_DEPTH_COVERAGE(6),
    /** The shader sends messages to the pixel interpolator. Kiln never sets this. */
    PULLS_BARYCENTRICS(7),
    /** The shader waits for earlier fragments of the same pixel. */
    INTERLOCK(8),
    /** The input coverage mask is the inner conservative coverage. */
    INNER_COVERAGE(9),
    /** The shader runs once per coarse pixel. */
    PER_COARSE_PIXEL(10),
    /**
     * The setup stage delivers each attribute's value at the three vertices, in the order that
     * Vulkan defines for barycentric coordinates, instead of its plane.
     */
    VERTEX_ATTRIBUTES_BYPASS(11),
    /** The shader follows a mesh shader, so its attributes are in the order of their slots. */
    MESH_PIPELINE(12);

    private final int code;

    Feature(int code) {
      this.code = code;
    }

    @Override
    public int code() {
      return code;
    }
  }

  /** The constraint on the depth that a shader writes. */
  public enum ComputedDepth implements StoredEnum {
    /** The shader does not write depth. */
    OFF(0),
    /** The written depth is unconstrained. */
    ANY(1),
    /** The written depth is at least the interpolated depth. */
    GREATER_OR_EQUAL(2),
    /** The written depth is at most the interpolated depth. */
    LESS_OR_EQUAL(3);

    private final int code;

    ComputedDepth(int code) {
      this.code = code;
    }

    @Override
    public int code() {
      return code;
    }
  }
}
