package dev.kiln.fuzz;

import java.io.IOException;
import java.util.List;

/** The input parsers that are fuzzed. */
enum FuzzTarget {
  SPIRV(SpirvFuzzer::createSeeds, SpirvFuzzer::fuzzerTestOneInput),
  SPIRV_FEATURES(SpirvFuzzer::createFeatureSeeds, SpirvFuzzer::fuzzerTestOneInput),
  LINK(LinkFuzzer::createSeeds, LinkFuzzer::fuzzerTestOneInput),
  OPENGL_SPIRV(OpenGlSpirvFuzzer::createSeeds, OpenGlSpirvFuzzer::fuzzerTestOneInput),
  OPENGL_GLSL(OpenGlGlslFuzzer::createSeeds, OpenGlGlslFuzzer::fuzzerTestOneInput),
  SHADER_TEST(ShaderTestFuzzer::createSeeds, ShaderTestFuzzer::fuzzerTestOneInput),
  IR_TEXT(IrTextFuzzer::createSeeds, IrTextFuzzer::fuzzerTestOneInput),
  RULES(RulesFuzzer::createSeeds, RulesFuzzer::fuzzerTestOneInput),
  ELF(ElfFuzzer::createSeeds, ElfFuzzer::fuzzerTestOneInput),
  AMBER(AmberFuzzer::createSeeds, AmberFuzzer::fuzzerTestOneInput),
  FOSSILIZE(FossilizeFuzzer::createSeeds, FossilizeFuzzer::fuzzerTestOneInput),
  MANIFEST(ManifestFuzzer::createSeeds, ManifestFuzzer::fuzzerTestOneInput),
  SERVER_REQUEST(ServerRequestFuzzer::createSeeds, ServerRequestFuzzer::fuzzerTestOneInput);

  private interface SeedFactory {
    List<byte[]> createSeeds() throws IOException;
  }

  private interface InputTest {
    void testInput(byte[] input) throws IOException;
  }

  private final SeedFactory seedFactory;
  private final InputTest test;

  FuzzTarget(SeedFactory seedFactory, InputTest test) {
    this.seedFactory = seedFactory;
    this.test = test;
  }

  /** Returns valid inputs derived from the project's own files. */
  List<byte[]> createSeeds() throws IOException {
    return seedFactory.createSeeds();
  }

  /** Throws if {@code input} exposes a bug. */
  void testInput(byte[] input) throws IOException {
    test.testInput(input);
  }
}
