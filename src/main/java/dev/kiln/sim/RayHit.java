package dev.kiln.sim;

/**
 * A decoded hit record.
 *
 * @param bits the fourth dword, which has the same layout on every device apart from the width of
 *     the primitive index delta
 * @param leaf the address of the primitive's leaf
 * @param instance the address of the instance leaf, or 0
 */
record RayHit(float t, float u, float v, int bits, long leaf, long instance) {
  static final int VALID = 1 << 16;
  static final int TYPE_SHIFT = 17;
  static final int LEAF_INDEX_SHIFT = 20;
  static final int LEVEL_SHIFT = 24;

  /** For a procedural candidate, this bit means that it is opaque. */
  static final int FRONT_FACE = 1 << 27;

  static final int DONE = 1 << 28;

  /** Returns the committed hit of a ray that ends at {@code maxDistance} and has hit nothing. */
  static RayHit ofMiss(float maxDistance) {
    return new RayHit(maxDistance, 0, 0, 0, 0, 0);
  }

  boolean isValid() {
    return (bits & VALID) != 0;
  }

  boolean isProcedural() {
    return (bits >> TYPE_SHIFT & 7) == BvhTraversal.PROCEDURAL_LEAF;
  }

  RayHit withBits(int newBits) {
    return new RayHit(t, u, v, newBits, leaf, instance);
  }
}
