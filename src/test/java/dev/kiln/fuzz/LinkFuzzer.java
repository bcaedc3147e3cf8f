package dev.kiln.fuzz;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.kiln.CompileOptions;
import dev.kiln.StageSource;
import dev.kiln.testing.Corpus;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Checks a pipeline as {@link SpirvFuzzer} checks a module. The input is its modules in order. */
public final class LinkFuzzer {
  /** Matches before SPIR-V's magic number, in little-endian order. */
  private static final Pattern MODULE_START = Pattern.compile("(?=\\x03\\x02\\x23\\x07)");

  private static final int GPU_COUNT = 4;

  private LinkFuzzer() {}

  static List<byte[]> createSeeds() throws IOException {
    List<List<byte[]>> pipelines =
        List.of(
            readCorpus("particles/billboard.vert", "particles/soft.frag"),
            readCorpus("post/fullscreen.vert", "post/tonemap.frag"),
            readCorpus("tessellation/smooth.tesc", "tessellation/smooth.tese"),
            Seeds.compileResources(
                "dev/kiln/fuzz/pipeline/payload.task",
                "dev/kiln/fuzz/pipeline/payload.mesh",
                "dev/kiln/tools/exec/driver/primitive.frag"),
            OpenGlSpirvFuzzer.lowerProgram());
    List<byte[]> seeds = new ArrayList<>();
    for (List<byte[]> pipeline : pipelines) {
      seeds.addAll(Stream.generate(() -> joinModules(pipeline)).limit(GPU_COUNT).toList());
    }
    return SpirvFuzzer.assignOptions(seeds);
  }

  private static List<byte[]> readCorpus(String... shaders) {
    return Stream.of(shaders).map(Corpus::readModule).toList();
  }

  static byte[] joinModules(List<byte[]> modules) {
    ByteArrayOutputStream joined = new ByteArrayOutputStream();
    modules.forEach(joined::writeBytes);
    return joined.toByteArray();
  }

  static void linkModules(byte[] modules, CompileOptions options) {
    List<StageSource> stages =
        MODULE_START
            .splitAsStream(new String(modules, ISO_8859_1))
            .map(module -> StageSource.of(module.getBytes(ISO_8859_1), options))
            .toList();
    CompileAssertions.assertValidOrRejected(compiler -> compiler.link(stages));
  }

  /** Jazzer's entry point. The parity of the word count selects whether a stage follows. */
  public static void fuzzerTestOneInput(byte[] modules) {
    linkModules(
        modules,
        SpirvFuzzer.decodeOptions(modules).withLastStage(modules.length / Integer.BYTES % 2 == 0));
  }
}
