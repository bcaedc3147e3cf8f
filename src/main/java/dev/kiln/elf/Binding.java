package dev.kiln.elf;

/**
 * The table index or bindless base of one descriptor binding. A combined image sampler has two
 * records.
 *
 * @param set the descriptor set, {@link #RESOURCE_HEAP} or {@link #SAMPLER_HEAP}
 * @param binding the binding in that set. In a heap, {@link #HEAP_DATA} or the number of a view:
 *     the whole heap as a bindless array of descriptors of one type
 * @param kind the descriptor type
 * @param count the number of array elements, or 0 if the array is sized at run time
 * @param written whether the shader may store through it
 * @param bindless whether it is accessed through a pushed base offset rather than a table
 * @param index the first of its consecutive entries in the binding table, or in the sampler table
 *     for samplers. If bindless, the index of its first state among the packed states; or 0 if its
 *     base is the {@link PushedValue} of this set and binding
 */
public record Binding(
    int set, int binding, Kind kind, int count, boolean written, boolean bindless, int index) {
  /** The {@link #set} of the resource heap of {@code VK_EXT_descriptor_heap}. */
  public static final int RESOURCE_HEAP = -1;

  /** The {@link #set} of the sampler heap. */
  public static final int SAMPLER_HEAP = -2;

  /** The {@link #binding} of a uniform buffer that contains the bytes of a heap. */
  public static final int HEAP_DATA = 0;

  /** The size and alignment of a buffer or image descriptor in a heap, in bytes. */
  public static final int RESOURCE_DESCRIPTOR_BYTES = 64;

  /** The size and alignment of a sampler descriptor in a heap, in bytes. */
  public static final int SAMPLER_DESCRIPTOR_BYTES = 32;

  /** Returns whether {@code set} and {@code binding} identify a view of a heap's descriptors. */
  public static boolean isHeapView(int set, int binding) {
    return set < 0 && binding != HEAP_DATA;
  }

  /** The kinds of descriptor. */
  public enum Kind implements StoredEnum {
    /** A uniform buffer, as a raw buffer surface. */
    UNIFORM_BUFFER(0),
    /** A storage buffer, as a raw buffer surface. */
    STORAGE_BUFFER(1),
    /** An image that the sampler reads. */
    SAMPLED_IMAGE(2),
    /** An image that the data port reads and writes. */
    STORAGE_IMAGE(3),
    /** A typed buffer that the sampler reads. */
    UNIFORM_TEXEL_BUFFER(4),
    /** A typed buffer that the data port reads and writes. */
    STORAGE_TEXEL_BUFFER(5),
    /** An attachment that the sampler reads at the fragment's position. */
    INPUT_ATTACHMENT(6),
    /** A sampler. */
    SAMPLER(7),
    /**
     * An acceleration structure. It is numbered like a buffer whose address is that of the root
     * node, but the code reads only that address, and never the surface state.
     */
    ACCELERATION_STRUCTURE(8);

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
