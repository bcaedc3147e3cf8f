package dev.kiln;

import java.lang.foreign.MemorySegment;
import java.util.Objects;

/**
 * One stage of a pipeline for {@link Compiler#link}.
 *
 * @param spirv the module, which several stages may share
 * @param options the stage's entry point, specialization constants and state, as for {@link
 *     Compiler#compile}. All stages must have the same GPU.
 */
public record StageSource(MemorySegment spirv, CompileOptions options) {
  /** Rejects null components. */
  public StageSource {
    Objects.requireNonNull(spirv);
    Objects.requireNonNull(options);
  }

  /** Returns a stage that reads {@code spirv} without copying it. */
  public static StageSource of(byte[] spirv, CompileOptions options) {
    return new StageSource(MemorySegment.ofArray(spirv), options);
  }
}
