package dev.kiln.image;

import org.jspecify.annotations.Nullable;

/**
 * The operands of one texture lookup.
 *
 * @param coordinates the spatial coordinates, then the layer; extra ones are ignored
 * @param offset the integer texel offsets of u, v and w; missing ones are zero
 * @param reference the depth reference of a shadow lookup
 * @param minLod the minimum level of detail that the shader specifies
 */
@SuppressWarnings("ArrayRecordComponent") // The record is never compared or hashed.
public record Lookup(float[] coordinates, int[] offset, @Nullable Float reference, float minLod) {

  /** Returns a lookup at {@code coordinates} with no offset, depth reference or LOD clamp. */
  public static Lookup of(float... coordinates) {
    return new Lookup(coordinates, new int[0], null, Float.NEGATIVE_INFINITY);
  }

  /** Returns a copy with the texel offsets {@code texels}. */
  public Lookup withOffset(int... texels) {
    return new Lookup(coordinates, texels, reference, minLod);
  }

  /** Returns a copy with the depth reference {@code value}. */
  public Lookup withReference(float value) {
    return new Lookup(coordinates, offset, value, minLod);
  }

  /** Returns a copy with the minimum level of detail {@code lod}. */
  public Lookup withMinLod(float lod) {
    return new Lookup(coordinates, offset, reference, lod);
  }

  int getOffset(int axis) {
    return axis < offset.length ? offset[axis] : 0;
  }
}
