package dev.kiln.fuzz;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.kiln.CompileOptions;
import dev.kiln.Gpu;
import dev.kiln.tools.batch.Input;
import dev.kiln.tools.batch.InputResolver;
import dev.kiln.tools.glsl.Language;
import dev.kiln.tools.glsl.SourceOptions;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/**
 * Checks that a manifest is either rejected with a one-line message, or yields options, with
 * pipeline state, under which a shader compiles or is rejected.
 */
public final class ManifestFuzzer {
  private static final List<String> ENTRIES =
      List.of(
          "'output':'a/b.elf','macros':{'A':1.0,'B':true},'forcedIncludes':['a.frag']",
          "'includeDirectories':['.'],'constants':{'0':'0x3f800000','7':-1,'8':1e3}",
          "'stage':'frag','entry':'main','pipeline':'p'},{'input':'./a.frag','output':'b'",
          "'state':{'samples':4,'sampleShading':true,'alphaToCoverage':true,'colorTargets':3}",
          "'state':{'dynamicAlphaToCoverage':true,'colorLocations':[1,-1,0],'robust':true}",
          "'state':{'conservativeRasterization':true,'variableShadingRate':true}",
          "'state':{'meshPipeline':true,'patchControlPoints':3,'subgroupSize':16}",
          "'state':{'allowVaryingSubgroupSize':true,'requireFullSubgroups':false}");

  private static final Path MANIFEST;
  private static final byte[] MODULE;

  static {
    try {
      Path directory = Files.createDirectories(Path.of("target/fuzz/manifest"));
      Files.write(directory.resolve("a.frag"), new byte[0]);
      MANIFEST = directory.resolve("manifest.json");
      MODULE = Seeds.compileResources("dev/kiln/tools/exec/driver/targets.frag").getFirst();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private ManifestFuzzer() {}

  static List<byte[]> createSeeds() {
    return ENTRIES.stream()
        .map(keys -> ("[{'input':'a.frag'," + keys + "}]").replace('\'', '"').getBytes(UTF_8))
        .toList();
  }

  /** Jazzer's entry point. */
  public static void fuzzerTestOneInput(byte[] json) throws IOException {
    Files.write(MANIFEST, json);
    try (InputResolver resolver = new InputResolver(SourceOptions.of(Language.GLSL))) {
      resolver.addManifest(MANIFEST);
      resolver.listInputs().forEach(ManifestFuzzer::compileWithOptions);
    } catch (IOException e) {
      ErrorMessageAssertions.assertOneLine(e);
    }
  }

  private static void compileWithOptions(Input input) {
    CompileAssertions.assertValidOrRejected(compiler ->
        Stream.of(Gpu.TGL, Gpu.PTL)
            .map(gpu -> compiler.compile(MODULE, input.adaptOptions(CompileOptions.of(gpu))))
            .toList());
  }
}
