package dev.kiln.fuzz;

import static dev.kiln.testing.FossilizeArchive.formatHash;
import static dev.kiln.testing.FossilizeArchive.formatJson;
import static dev.kiln.testing.FossilizeArchive.formatStage;

import dev.kiln.CompileOptions;
import dev.kiln.Gpu;
import dev.kiln.testing.Corpus;
import dev.kiln.testing.FossilizeArchive;
import dev.kiln.tools.fossilize.Fossilize;
import dev.kiln.tools.io.ByteSource;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * Checks that an archive and each of its stages is either read or rejected with a one-line message.
 */
public final class FossilizeFuzzer {
  /** The modules are not compiled, so a short prefix is sufficient. */
  private static final int MODULE_BYTES = 40;

  private static final int APPLICATION = 0;
  private static final int SHADER_MODULE = 4;
  private static final int RENDER_PASS = 5;
  private static final int COMPUTE_PIPELINE = 7;
  private static final List<String> GRAPHICS_STATES =
      List.of(
          "'renderPass':'%s','subpass':0,'tessellationState':{'patchControlPoints':4}"
              .formatted(formatHash(2)),
          "'multisampleState':{'rasterizationSamples':4,'sampleShadingEnable':1,'minSampleShading':0.5}",
          "'multisampleState':{'alphaToCoverageEnable':1},'dynamicState':{'dynamicState':[1000455005]}",
          "'colorBlendState':{},'pNext':[{'sType':1000044002,'colorAttachmentFormats':[37,0]}]");
  private static final List<String> STAGE_STATES =
      List.of(
          ",'specializationInfo':{'data':'AAAAAAMAAAA=','mapEntries':[{'constantID':0,'offset':4,'size':4}]}",
          ",'pNext':[{'sType':1000225001,'requiredSubgroupSize':32},{'sType':1000068000,'storageBuffers':2}]");

  private FossilizeFuzzer() {}

  /** Entries with even hashes have no compression or checksum, so mutations reach their JSON. */
  static List<byte[]> createSeeds() throws IOException {
    byte[] module = Arrays.copyOf(Corpus.readModule("reductions/sum.comp"), MODULE_BYTES);
    List<byte[]> seeds = new ArrayList<>();
    for (String state : GRAPHICS_STATES) {
      FossilizeArchive archive = new FossilizeArchive();
      archive.addModule(2, module);
      archive.addEntry(
          RENDER_PASS,
          2,
          formatJson("renderPasses2", 2, "'subpasses':[{'colorAttachments':[{'attachment':0}]}]"));
      archive.addGraphicsPipeline(
          2, "'stages':[%s,%s],%s".formatted(formatStage(2, 2, ""), formatStage(16, 2, ""), state));
      seeds.add(archive.toByteArray());
    }
    for (String state : STAGE_STATES) {
      FossilizeArchive archive = new FossilizeArchive();
      archive.addEntry(
          APPLICATION,
          2,
          "{\"physicalDeviceFeatures\":{\"robustBufferAccess\":1}}"
              .getBytes(StandardCharsets.UTF_8));
      archive.addModule(1, module);
      archive.addEntry(SHADER_MODULE, 2, formatJson("shaderModules", 2, "'code':'AwIjBw=='"));
      archive.addEntry(
          COMPUTE_PIPELINE,
          2,
          formatJson(
              "computePipelines", 2, "'stage':" + formatStage(32, 1 + seeds.size() % 2, state)));
      seeds.add(archive.toByteArray());
    }
    return seeds;
  }

  /** Jazzer's entry point. */
  public static void fuzzerTestOneInput(byte[] archive) throws IOException {
    Path file = Files.write(Files.createTempFile("kiln", ".foz"), archive);
    try {
      Fossilize.readArchive(file).stagesByName().values().forEach(FossilizeFuzzer::readStage);
    } catch (IOException e) {
      ErrorMessageAssertions.assertOneLine(e);
    } finally {
      Files.delete(file);
    }
  }

  private static void readStage(ByteSource stage) {
    try {
      stage.adaptOptions(CompileOptions.of(Gpu.LNL));
      stage.read();
    } catch (IOException e) {
      ErrorMessageAssertions.assertOneLine(e);
    }
  }
}
