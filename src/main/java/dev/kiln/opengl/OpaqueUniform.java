package dev.kiln.opengl;

/**
 * A sampler or an image, or an array of them. Element {@code i} is descriptor {@code firstElement +
 * i} of {@code binding} in {@code set}.
 *
 * @param arrayLength 0 if the uniform is not an array
 * @param unit the texture or image unit of the first element, from its layout qualifier; -1 without
 */
public record OpaqueUniform(
    String name,
    GlslType.Opaque type,
    int arrayLength,
    int location,
    int set,
    int binding,
    int firstElement,
    int unit) {
  /** Returns the unit that {@code element} reads until the application sets another. */
  public int getInitialUnit(int element) {
    return unit < 0 ? 0 : unit + element;
  }
}
