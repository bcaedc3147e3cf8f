package dev.kiln.spirv.cfg;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.kiln.CompileOptions;
import dev.kiln.Gpu;
import dev.kiln.amber.Amber;
import dev.kiln.amber.Outcome;
import dev.kiln.ir.Ir;
import dev.kiln.ir.Op;
import dev.kiln.spirv.RandomControlFlowProgram;
import dev.kiln.spirv.SpirvFixture;
import dev.kiln.testing.ExternalTools;
import dev.kiln.tools.glsl.SourceStage;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ControlFlowTest {
  private static final int PROGRAM_COUNT = 12;
  private static final int INVOCATION_COUNT = 64;

  private final SpirvFixture modules = new SpirvFixture();

  @AfterEach
  void close() {
    modules.close();
  }

  /**
   * The spirv-opt {@code passes} introduce phis, values that are live outside their regions, and
   * merged blocks.
   */
  @ParameterizedTest
  @ValueSource(
      strings = {"--strip-debug", "--ssa-rewrite --merge-blocks --redundancy-elimination", "-O"})
  void matchesReferenceResultsForRandomPrograms(String passes, @TempDir Path directory)
      throws IOException {
    Path module = directory.resolve("program.spv");
    try (Amber amber = new Amber(CompileOptions.of(Gpu.TGL))) {
      for (int seed = 0; seed < PROGRAM_COUNT; seed++) {
        RandomControlFlowProgram program = new RandomControlFlowProgram(seed);
        Files.write(
            module,
            modules.compileGlsl(SourceStage.COMPUTE, program.generateShader(INVOCATION_COUNT)));
        List<Object> arguments = new ArrayList<>(List.of(passes.split(" ")));
        arguments.addAll(List.of(module, "-o", module));
        ExternalTools.run("spirv-opt", arguments.toArray()).assertSuccess();
        modules.translate(Files.readAllBytes(module));
        Outcome outcome =
            amber.run(
                createScript(
                    ExternalTools.run("spirv-dis", "--raw-id", module).assertSuccess().out(),
                    program));
        assertTrue(outcome.passed(), "seed " + seed + ": " + outcome.detail());
      }
    }
  }

  @Test
  void movesCodeAfterEarlyReturnIntoElseBranch() {
    Ir ir = translate("if (x > 3) { words[0] = 1; return; } words[1] = 2;");
    int selection = findSingleInstruction(Op.IF);
    List<Integer> stores = modules.findInstructions(Op.STORE);
    assertTrue(
        stores.get(0) < ir.elseOf(selection)
            && ir.elseOf(selection) < stores.get(1)
            && stores.get(1) < ir.endOfIf(selection));
  }

  @Test
  void emitsNoGuardForContinueInEitherBranch() {
    translate(
        "for (uint i = 0; i < x; i++) { if (words[i] > 3) { words[0] = 1; } else { words[1] = 2;"
            + " continue; } words[2] = 3; }");
    assertEquals(1, modules.findInstructions(Op.IF).size());
  }

  @Test
  void emitsConditionalBreakAsOneInstruction() {
    translate("for (uint i = 0; i < x; i++) { if (words[i] > 3) break; words[i] = 3; }");
    assertEquals(List.of(), modules.findInstructions(Op.IF));
    assertEquals(2, modules.findInstructions(Op.BREAK).size());
  }

  @Test
  void emitsNoComparisonForSwitchDefault() {
    translate(
        "switch (x) { case 1: words[0] = 1; break; default: words[1] = 1; break; case 2: words[2] ="
            + " 1; }");
    assertEquals(2, modules.findInstructions(Op.IF).size());
  }

  @Test
  void emitsOneGuardAfterNestedReturn() {
    translate("if (x > 1) { if (words[1] > 2) return; words[0] = 1; } words[2] = 1;");
    assertEquals(3, modules.findInstructions(Op.IF).size());
    assertEquals(2, modules.findInstructions(Op.STORE).size());
  }

  @Test
  void createsLoopPhisOnlyForModifiedVariables() {
    translate("uint kept = words[7]; while (x < kept) { x *= 3; } words[0] = x;");
    assertEquals(1, modules.findInstructions(Op.LOOP_PHI).size());
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          uvec2 t = uvec2(x, words[1]); t.x += t.y; words[x] = t.x;  | 1
          uvec2 t; t.x = x; words[x] = t.y; t.y = t.x + words[1];    | 3
          uint t; words[x] = t; t = words[1];                        | 2
          uint t = words[1]; if (t > 2) t = words[2]; words[x] = t;  | 2
          """)
  void omitsLoopPhisOnlyForTemporariesThatAreOverwrittenFirst(String body, int phiCount) {
    translate("for (; x < words[0]; x++) { " + body + " }");
    assertEquals(phiCount, modules.findInstructions(Op.LOOP_PHI).size());
  }

  @Test
  void keepsValueOfPartiallyWrittenTemporaryForNextIteration() {
    Ir ir = translate("for (; x < 9; x++) { uvec2 t; t.x = x; words[x] = t.y; t.y = words[0]; }");
    int stored = ir.operand(findSingleInstruction(Op.STORE), Op.FIRST_DATA_OPERAND);
    assertEquals(Op.LOOP_PHI, ir.op(stored));
    assertEquals(Op.LOAD, ir.op(ir.src1(stored)));
  }

  private Ir translate(String body) {
    return modules.translate(
        modules.compileGlsl(
            SourceStage.COMPUTE,
            """
            #version 450
            layout(local_size_x = 64) in;
            layout(binding = 0) buffer Words { uint words[]; };
            void main() { uint x = gl_LocalInvocationIndex; %s }
            """
                .formatted(body)));
  }

  private int findSingleInstruction(Op op) {
    assertEquals(1, modules.findInstructions(op).size());
    return modules.findInstructions(op).getFirst();
  }

  private static String createScript(String assembly, RandomControlFlowProgram program) {
    String expected =
        IntStream.range(0, INVOCATION_COUNT)
            .mapToObj(x -> Integer.toString(program.evaluate(x)))
            .collect(Collectors.joining(" "));
    return """
    #!amber
    SHADER compute program SPIRV-ASM TARGET_ENV spv1.6
    %s
    END
    BUFFER results DATA_TYPE int32 SIZE %d FILL 0
    PIPELINE compute pipeline
      ATTACH program
      BIND BUFFER results AS storage DESCRIPTOR_SET 0 BINDING 0
    END
    RUN pipeline 1 1 1
    EXPECT results IDX 0 EQ %s
    """
        .formatted(assembly, INVOCATION_COUNT, expected);
  }
}
