package dev.kiln.elf;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The varyings of a linked stage. Its {@code outputs} equal the {@code inputs} of the next stage
 * that it was linked with. A declared component that is not listed was removed.
 *
 * @param inputs null if the inputs are at their declared locations
 * @param outputs null if the outputs are at their declared locations
 */
public record VaryingLayout(
    @Nullable List<PackedVarying> inputs, @Nullable List<PackedVarying> outputs) {
  /** Copies the lists. */
  public VaryingLayout {
    inputs = inputs == null ? null : List.copyOf(inputs);
    outputs = outputs == null ? null : List.copyOf(outputs);
  }
}
