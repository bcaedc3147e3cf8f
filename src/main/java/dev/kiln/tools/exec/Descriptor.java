package dev.kiln.tools.exec;

import dev.kiln.image.Image;
import dev.kiln.image.Sampler;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * One element of a descriptor binding. Texel buffers and input attachments are represented as
 * images.
 *
 * @param memory the bound range of a uniform or storage buffer: little-endian, from index 0 to its
 *     limit
 * @param sceneAddress the address of the root node of an acceleration structure, or 0
 */
public record Descriptor(
    @Nullable ByteBuffer memory,
    @Nullable Image image,
    @Nullable Sampler sampler,
    long sceneAddress) {
  /** An element that was never written, or that contains a descriptor of another kind. */
  public static final Descriptor NONE = new Descriptor(null, null, null);

  public Descriptor(@Nullable ByteBuffer memory, @Nullable Image image, @Nullable Sampler sampler) {
    this(memory, image, sampler, 0);
  }

  public static Descriptor ofScene(long address) {
    return new Descriptor(null, null, null, address);
  }

  public static Descriptor of(ByteBuffer memory) {
    return new Descriptor(memory, null, null);
  }

  public static Descriptor of(Image image) {
    return new Descriptor(null, image, null);
  }

  public static Descriptor of(Sampler sampler) {
    return new Descriptor(null, null, sampler);
  }

  public static Descriptor of(Image image, Sampler sampler) {
    return new Descriptor(null, image, sampler);
  }
}
