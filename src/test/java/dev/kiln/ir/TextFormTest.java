package dev.kiln.ir;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.kiln.ir.build.Shader;
import dev.kiln.ir.text.IrParser;
import dev.kiln.ir.text.IrPrinter;
import dev.kiln.memory.ColumnArena;
import dev.kiln.spirv.SpirvTranslator;
import dev.kiln.spirv.core.TranslationOptions;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TextFormTest {
  private final ColumnArena arena = new ColumnArena();
  private final Shader shader = new Shader(arena);

  @AfterEach
  void close() {
    arena.close();
  }

  @Test
  void roundTripsEveryCorpusShader() throws IOException {
    SpirvTranslator translator = new SpirvTranslator(arena, shader);
    List<Path> modules;
    try (Stream<Path> files = Files.walk(Path.of("corpus"))) {
      modules = files.filter(file -> file.toString().endsWith(".spv")).toList();
    }
    assertTrue(modules.size() >= 40);
    for (Path module : modules) {
      translator.loadModule(MemorySegment.ofArray(Files.readAllBytes(module)));
      translator.translate(0, new TranslationOptions(List.of(), false, false));
      String text = IrPrinter.print(shader);
      IrParser.parse(text, shader);
      assertEquals(text, IrPrinter.print(shader), module.toString());
    }
  }

  @Test
  void parsesEnumValueWithoutUnderscores() {
    IrParser.parse(".tessellation.winding counterclockwise\n", shader);
    assertEquals(".tessellation.winding counter_clockwise\n", IrPrinter.print(shader));
  }

  @Test
  void parsesByteOrderMarkCrlfAndTabs() {
    IrParser.parse("\uFEFF// a comment\r\n.stage fragment\r\n\tdemote   true // why\r\n", shader);
    assertEquals(".stage fragment\ndemote true\n", IrPrinter.print(shader));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = ';',
      quoteCharacter = '"',
      textBlock =
          """
          jump; 1; unknown opcode 'jump'
          %1:b33 = iadd 1 2; 1; invalid type 'b33'
          %1:b32 = iadd 1 %2; 1; %2 is not defined
          %1:b1 = system_value #lane #0; 1; system_value: invalid result type b1
          %1:b32 = system_value #global_id #3; 1; system_value: component 3 is out of range [0, 3)
          %1:b32 = iadd 1; 1; iadd: operand 1 is missing
          %1:b32 = iadd 1 2 3; 1; iadd takes 2 operands, not 3
          %1:b32 = iadd 1 2:b16; 1; iadd: operand 1 has type b16, expected b32
          %1:b16 = iadd 1 2; 1; iadd: invalid result type b16
          %1:b8 = fadd 1:b8 2:b8; 1; fadd: invalid operand type b8
          %1:b8 = not 256:b8; 1; 256 does not fit in b8
          %1:b32 = not 1,%1:b32 = not 2; 2; %1 is defined twice
          if true,%1:b32 = not 1,end_if,%2:b32 = not %1; 4; not: operand 0 is not visible at this use
          %1:b32 = if_phi 1 2; 1; if_phi: does not follow end_if
          loop,break true,end_loop,%1:b32 = exit_phi 1 2; 4; exit_phi: the operand count is 2, but the break count is 1
          else; 1; else has no if
          break true; 1; break is outside any loop
          loop; 1; unexpected end of input: missing end_if or end_loop
          barrier #now; 1; unknown immediate keyword 'now'
          .fragment.earlyTests yes; 1; .fragment.earlyTests is 'yes', not true or false
          %1:b32 = resource _ #0; 1; resource: resource 0 is out of range [0, 0)
          %1:b32 = load 0 0 #private; 1; load: private array 0 is out of range [0, 0)
          .color red; 1; unknown metadata field 'color'
          .stage miss; 1; unknown stage 'miss'
          """)
  void reportsLineAndMessageOfParseError(String lines, int line, String message) {
    ShaderException exception =
        assertThrows(ShaderException.class, () -> IrParser.parse(lines.replace(',', '\n'), shader));
    assertEquals(line + ": " + message, exception.line() + ": " + exception.getMessage());
  }
}
