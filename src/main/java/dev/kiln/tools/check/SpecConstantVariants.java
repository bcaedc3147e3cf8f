package dev.kiln.tools.check;

import dev.kiln.CompileException;
import dev.kiln.CompileOptions;
import dev.kiln.tools.interpreter.ShaderInfoSnapshot;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Generates alternative values for specialization constants. The defaults are often unusable: a
 * single invocation, a tile too small for its loads, or all features disabled.
 */
final class SpecConstantVariants {
  private static final int SPEC_ID_COUNT = 8;
  private static final List<Integer> WIDTHS = List.of(64, 128, 32);

  /** A common extent, which also enables a boolean constant, and the minimum count. */
  private static final List<Integer> VALUES = List.of(32, 1);

  /** The shader with modified options, and the command-line arguments that reproduce them. */
  record Variant(ShaderUnderTest shader, String description) {}

  private SpecConstantVariants() {}

  /**
   * Returns the workgroup-width variants, followed by each of them with one more constant modified.
   */
  static Stream<Variant> generateAll(ShaderUnderTest shader) {
    List<Variant> widthVariants = generateWidthVariants(shader);
    List<Variant> bases =
        widthVariants.isEmpty() ? List.of(new Variant(shader, "")) : widthVariants;
    return Stream.concat(
        widthVariants.stream(),
        bases.stream().flatMap(SpecConstantVariants::generateConstantVariants));
  }

  /** Returns no variants unless a specialization constant with value 1 sets the workgroup width. */
  static List<Variant> generateWidthVariants(ShaderUnderTest shader) {
    var original = new Variant(shader, "");
    ShaderInfoSnapshot declared = shader.reference.info();
    if (!declared.stage.hasWorkgroup() || getWorkgroupWidth(original) != 1) {
      return List.of();
    }
    return streamSpecIds()
        .filter(id ->
            tryWithConstant(original, id, WIDTHS.getFirst())
                .filter(v -> getWorkgroupWidth(v) > 1)
                .isPresent())
        .limit(1)
        .flatMap(
            id -> WIDTHS.stream().flatMap(width -> tryWithConstant(original, id, width).stream()))
        .map(SpecConstantVariants::withWideSubgroups)
        .toList();
  }

  private static Stream<Variant> generateConstantVariants(Variant base) {
    return streamSpecIds()
        .flatMap(id -> VALUES.stream().flatMap(value -> tryWithConstant(base, id, value).stream()))
        .filter(variant -> getWorkgroupWidth(variant) == getWorkgroupWidth(base))
        .filter(variant -> !variant.shader.reference.hasSameInstructions(base.shader.reference));
  }

  /** Such shaders often assume a subgroup size of 32, unless another constant specifies it. */
  private static Variant withWideSubgroups(Variant variant) {
    CompileOptions options = variant.shader.options;
    return options.simd() != 0 || getWorkgroupWidth(variant) == WIDTHS.getFirst()
        ? variant
        : new Variant(
            variant.shader.withOptions(options.withSimd(32)), variant.description + " --simd 32");
  }

  private static Optional<Variant> tryWithConstant(Variant base, int id, int value) {
    try {
      ShaderUnderTest changed =
          base.shader.withOptions(base.shader.options.withConstant(id, value));
      return Optional.of(new Variant(changed, base.description + " --spec " + id + "=" + value));
    } catch (CompileException invalidVariant) {
      return Optional.empty();
    }
  }

  private static Stream<Integer> streamSpecIds() {
    return IntStream.range(0, SPEC_ID_COUNT).boxed();
  }

  private static int getWorkgroupWidth(Variant variant) {
    return variant.shader.reference.info().workgroupSize.getFirst();
  }
}
