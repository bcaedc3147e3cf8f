package dev.kiln.spirv.io;

import dev.kiln.ir.ShaderException;
import dev.kiln.ir.VaryingSlot;
import dev.kiln.spirv.grammar.BuiltIn;
import dev.kiln.spirv.grammar.Capability;
import dev.kiln.spirv.reader.SpirvModule;

/**
 * Counts the clip and cull distances of the inputs, or of the outputs, which share eight
 * components. A block declares both arrays, so an array counts only once the code accesses it.
 */
final class ClipCullLayout {
  private int declaredClipCount;
  private int declaredCullCount;
  private int clipCount;
  private int cullCount;

  static boolean isDistance(BuiltIn builtIn) {
    return builtIn == BuiltIn.ClipDistance || builtIn == BuiltIn.CullDistance;
  }

  void reset() {
    declaredClipCount = 0;
    declaredCullCount = 0;
    clipCount = 0;
    cullCount = 0;
  }

  void declareArray(BuiltIn kind, int length) {
    if (kind == BuiltIn.ClipDistance) {
      declaredClipCount = Math.max(declaredClipCount, length);
    } else {
      declaredCullCount = Math.max(declaredCullCount, length);
    }
  }

  /**
   * Counts the declared distances of {@code kind}, which the code accesses.
   *
   * <p>An access to an entire block includes the one-element placeholder that GLSL declares for an
   * unused array. It is not counted if the other array occupies all eight components and is the
   * only one whose capability {@code module} declares.
   */
  void recordAccess(BuiltIn kind, SpirvModule module) {
    boolean hasClipCapability = module.declares(Capability.ClipDistance);
    boolean hasCullCapability = module.declares(Capability.CullDistance);
    if (kind == BuiltIn.ClipDistance) {
      boolean onlyCulls = hasCullCapability && !hasClipCapability;
      clipCount =
          onlyCulls && isPlaceholder(declaredClipCount, declaredCullCount) ? 0 : declaredClipCount;
    } else {
      boolean onlyClips = hasClipCapability && !hasCullCapability;
      cullCount =
          onlyClips && isPlaceholder(declaredCullCount, declaredClipCount) ? 0 : declaredCullCount;
    }
    if (clipCount + cullCount > VaryingSlot.DISTANCE_COUNT) {
      throw ShaderException.ofInvalid(
          "%d clip distances and %d cull distances exceed the combined limit of %d"
              .formatted(clipCount, cullCount, VaryingSlot.DISTANCE_COUNT));
    }
  }

  int getCount(BuiltIn kind) {
    return kind == BuiltIn.ClipDistance ? clipCount : cullCount;
  }

  private static boolean isPlaceholder(int length, int otherLength) {
    return length == 1 && otherLength == VaryingSlot.DISTANCE_COUNT;
  }
}
