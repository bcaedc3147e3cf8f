package dev.kiln.sim;

import dev.kiln.image.Sampler;

/** Supplies surface and sampler states when code first uses them, as hardware reads its heaps. */
public interface StateHeaps {
  /** Returns the surface at {@code index} in the binding table. */
  Surface readSurface(int index);

  /** Returns the surface at byte {@code offset} in the bindless heap. */
  Surface readBindlessSurface(int offset);

  /** Returns the sampler at {@code index} in the sampler table. */
  Sampler readSampler(int index);

  /** Returns the sampler at byte {@code offset} in the sampler state heap. */
  Sampler readBindlessSampler(int offset);
}
