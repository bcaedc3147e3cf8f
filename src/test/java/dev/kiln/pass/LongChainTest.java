package dev.kiln.pass;

import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.kiln.ir.build.IrValidator;
import dev.kiln.ir.build.Shader;
import dev.kiln.ir.text.IrParser;
import dev.kiln.memory.ColumnArena;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Rules that apply recursively along a dependency chain must not overflow the stack. */
class LongChainTest {
  private static final int CHAIN_LENGTH = 20_000;

  @ParameterizedTest
  @CsvSource({"or %LAST %high, and %LAST 1", "select %LINK 1.5 %LAST, fneg %LAST"})
  void compilesLongChainToLinearSize(String link, String end) {
    StringBuilder text =
        new StringBuilder(
"""
%x:b32 = load_input #location0
%high:b32 = shl %x 8
%0:b32 = load_input #location1
""");
    for (int i = 1; i <= CHAIN_LENGTH; i++) {
      text.append(
          "%c"
              + i
              + ":b1 = ult %x "
              + (i + 1)
              + "\n%o"
              + i
              + ":b32 = xor %high "
              + (i << Byte.SIZE)
              + "\n");
      text.append("%" + i + ":b32 = ")
          .append(
              link.replace("1.5", i + ".5")
                  .replace("%high", "%o" + i)
                  .replace("LINK", "c" + i)
                  .replace("LAST", "" + (i - 1)))
          .append('\n');
    }
    text.append("%end:b32 = ")
        .append(end.replace("LAST", "" + CHAIN_LENGTH))
        .append("\nstore_output _ _ %end #location0\n");
    try (ColumnArena arena = new ColumnArena()) {
      Shader shader = new Shader(arena);
      IrParser.parse(text.toString(), shader);
      int originalSize = shader.ir().size();
      new Optimizer(arena, shader).runLatePasses();
      IrValidator.validate(shader.ir());
      assertTrue(shader.ir().size() < 2 * originalSize);
    }
  }
}
