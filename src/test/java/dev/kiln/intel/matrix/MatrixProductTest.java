package dev.kiln.intel.matrix;

import dev.kiln.testing.ComputeShader;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/** Runs products of cooperative matrices, and compares them with products computed in Java. */
class MatrixProductTest {
  private static final String CASE_COUNT = "kiln.matrix.cases";

  @ParameterizedTest
  @CsvSource({
    "F16, F16, F32, 8, 16, 16, rccc, false",
    "F16, F16, F16, 16, 16, 16, rrrr, false",
    "BF16, BF16, BF16, 8, 16, 32, ccrc, false",
    "S8, U8, S32, 8, 16, 32, rcrr, true",
    "U8, U8, U32, 8, 8, 16, crcr, false",
    "F32, F32, F32, 8, 8, 8, rrrc, false",
    "F16, F16, F32, 3, 5, 7, rcrc, false",
    "S8, S8, S32, 12, 2, 9, ccrr, false"
  })
  void matchesTheProductInJava(
      ComponentType left,
      ComponentType right,
      ComponentType sum,
      int rowCount,
      int columnCount,
      int depth,
      String layouts,
      boolean saturates) {
    check(
        new MatrixProductCase(left, right, sum, rowCount, columnCount, depth, layouts, saturates));
  }

  @ParameterizedTest
  @MethodSource("generateCases")
  @EnabledIfSystemProperty(named = CASE_COUNT, matches = "\\d+")
  void check(MatrixProductCase product) {
    new ComputeShader(product.createSource()).runOnEveryTarget(product::check);
  }

  static Stream<MatrixProductCase> generateCases() {
    List<String> typeLists =
        List.of(
            "F16 F16 F16",
            "F16 F16 F32",
            "BF16 BF16 BF16",
            "BF16 BF16 F32",
            "F16 BF16 F32",
            "F32 F16 F16",
            "S8 S8 S32",
            "U8 S8 S32",
            "S8 U8 S32",
            "U8 U8 U32",
            "S8 S8 S16",
            "S16 S8 S32");
    return IntStream.range(0, Integer.getInteger(CASE_COUNT))
        .mapToObj(seed -> {
          var random = new SplittableRandom(seed);
          List<ComponentType> types =
              Stream.of(typeLists.get(seed % typeLists.size()).split(" "))
                  .map(ComponentType::valueOf)
                  .toList();
          int[] extents =
              random
                  .ints(3, 0, 8)
                  .map(choice ->
                      choice == 0
                          ? random.nextInt(1, 20)
                          : List.of(8, 8, 16, 16, 16, 24, 32).get(choice - 1))
                  .toArray();
          String layouts =
              Integer.toBinaryString(random.nextInt(16, 32))
                  .substring(1)
                  .replace('0', 'r')
                  .replace('1', 'c');
          boolean saturates =
              types.get(1).bytes == 1 && types.get(2).bytes == 4 && random.nextBoolean();
          return new MatrixProductCase(
              types.get(0),
              types.get(1),
              types.get(2),
              extents[0],
              extents[1],
              extents[2],
              layouts,
              saturates);
        });
  }
}
