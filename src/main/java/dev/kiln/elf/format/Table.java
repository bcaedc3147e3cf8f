package dev.kiln.elf.format;

/**
 * A metadata table. The tables follow the fields in the metadata section. The 32-bit columns of a
 * row are the components of the record that the constant's comment names.
 *
 * <p>A new table takes the next code. A new column is appended, and zero must be its correct value
 * for files that do not have it.
 */
public enum Table {
  /** Rows of {@code Binding}. */
  BINDINGS(0, 7),
  /** Rows of {@code PushedValue}. */
  PUSHED_VALUES(1, 7),
  /** Rows of {@code VertexElement}. */
  VERTEX_ELEMENTS(2, 2),
  /** Rows of {@code Varying}, for the stage's outputs. */
  OUTPUTS(3, 4),
  /** Rows of {@code Attribute}. */
  ATTRIBUTES(4, 5),
  /** Rows of {@code Capture}. */
  CAPTURES(5, 6),
  /** Rows of {@code Specialization.Constant}, with the low dword of the value first. */
  SPECIALIZATION_CONSTANTS(6, 3),
  /** The elements of {@code PipelineState.colorLocations}. */
  COLOR_LOCATIONS(7, 1),
  /** The elements of both lists of {@code KernelArguments}. Only compute shaders have rows. */
  ARGUMENTS(8, 1),
  /** Rows of {@code PackedVarying}, for linked inputs. */
  PACKED_INPUTS(9, 5),
  /** Rows of {@code PackedVarying}, for linked outputs. */
  PACKED_OUTPUTS(10, 5),
  /**
   * Rows of {@code OpenGlResource}. Each string or list is two columns: its offset and size, in
   * bytes, in {@link #OPENGL_DATA}.
   */
  OPENGL_RESOURCES(11, 17),
  /** UTF-8 strings and lists of 64-bit values, without alignment. */
  OPENGL_DATA(12, 1),
  /**
   * Rows of {@code Varying}: a mesh shader's per-primitive outputs, or a fragment shader's
   * per-primitive inputs.
   */
  PRIMITIVE_VARYINGS(13, 4),
  /** One row with the {@link Field#PER_KERNEL} fields of {@code Kernel.wideKernel}, or none. */
  WIDE_KERNEL(14, Field.PER_KERNEL.size());

  private final int code;
  private final int rowWords;

  Table(int code, int rowWords) {
    this.code = code;
    this.rowWords = rowWords;
  }

  /** The number of 32-bit words in one row. */
  public int rowWords() {
    return rowWords;
  }

  /** The index in the stored format, which never changes. */
  public int code() {
    return code;
  }
}
