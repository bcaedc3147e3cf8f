package dev.kiln.elf;

import java.util.List;

/**
 * An active variable or block of an OpenGL program. Components that its kind does not mention are
 * 0.
 *
 * @param kind what it is
 * @param name as OpenGL's queries take it, without a final {@code [0]}; empty if the SPIR-V has
 *     none
 * @param type the GLSL type of one element, such as {@code mat2x3}; empty for a block
 * @param arrayLength the number of elements, or 0 if it is not an array
 * @param location OpenGL's location of the first element, or -1 if it has none
 * @param set the descriptor set of the buffer, sampler or image that holds it
 * @param binding the binding in that set
 * @param index the first element of that binding; for an attribute, the location of its first
 *     {@link VertexElement}; for a fragment output, the blend source; for a varying, 1 if it is per
 *     patch
 * @param offset its byte offset in its buffer, or in its location
 * @param size the size of a block in bytes
 * @param arrayStride the bytes between elements in a buffer
 * @param matrixStride the bytes between the columns of a matrix, or between its rows
 * @param rowMajor whether {@code matrixStride} is between rows
 * @param initialValue the bits of each scalar of a uniform's initializer, column by column; the
 *     unit of each sampler or image; or a block's binding point. Empty means zero.
 */
public record OpenGlResource(
    Kind kind,
    String name,
    String type,
    int arrayLength,
    int location,
    int set,
    int binding,
    int index,
    int offset,
    int size,
    int arrayStride,
    int matrixStride,
    boolean rowMajor,
    List<Long> initialValue) {
  /** Copies the list. */
  public OpenGlResource {
    initialValue = List.copyOf(initialValue);
  }

  /** The kinds of resources. */
  public enum Kind implements StoredEnum {
    /** A numeric uniform of the default block. */
    UNIFORM(0),
    /** A combined image and sampler, or a texel buffer. */
    SAMPLER(1),
    /** A storage image or storage texel buffer. */
    IMAGE(2),
    /** An atomic counter. Its {@code binding} is also OpenGL's binding point. */
    ATOMIC_COUNTER(3),
    /** A uniform block, or one element of an array of them. The default block has no name. */
    UNIFORM_BLOCK(4),
    /** A shader storage block, or one element of an array of them. */
    STORAGE_BLOCK(5),
    /** A member of the named block that has its {@code set} and {@code binding}. */
    BLOCK_MEMBER(6),
    /** An input of the vertex shader. */
    ATTRIBUTE(7),
    /** An output of the fragment shader. */
    FRAGMENT_OUTPUT(8),
    /** An input of the program's first stage, which another program writes. */
    VARYING_INPUT(9),
    /** An output of the program's last stage, which another program may read. */
    VARYING_OUTPUT(10);

    private final int code;

    Kind(int code) {
      this.code = code;
    }

    @Override
    public int code() {
      return code;
    }
  }
}
