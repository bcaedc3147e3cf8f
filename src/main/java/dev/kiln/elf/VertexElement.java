package dev.kiln.elf;

/**
 * One element for the vertex fetcher, converted to 32-bit components. Only the components in the
 * mask are stored, packed with no gaps within or between elements.
 *
 * @param location the attribute's location, or {@link #GENERATED}
 * @param componentMask bit 0 for x to bit 3 for w
 */
public record VertexElement(int location, int componentMask) {
  /**
   * The element that reads no buffer: z is the hardware's vertex ID and w its instance ID, both
   * without their base, and x and y are zero.
   */
  public static final int GENERATED = -1;
}
