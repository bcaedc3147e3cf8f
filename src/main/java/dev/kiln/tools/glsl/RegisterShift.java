package dev.kiln.tools.glsl;

import java.util.List;
import java.util.stream.Stream;

/**
 * Maps HLSL register N of {@code type} in {@code space} to binding {@code shift + N}.
 *
 * @param space a register space, or {@link #ALL_SPACES}
 */
public record RegisterShift(RegisterType type, int shift, int space) {
  public static final int ALL_SPACES = -1;

  /** Every binding is its register number, as in DXC without options. */
  public static final List<RegisterShift> ALL_ZERO =
      Stream.of(RegisterType.values()).map(type -> new RegisterShift(type, 0, ALL_SPACES)).toList();
}
