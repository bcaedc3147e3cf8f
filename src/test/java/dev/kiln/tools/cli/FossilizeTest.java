package dev.kiln.tools.cli;

import static dev.kiln.testing.FossilizeArchive.formatHash;
import static dev.kiln.testing.FossilizeArchive.formatJson;
import static dev.kiln.testing.FossilizeArchive.formatStage;
import static dev.kiln.tools.cli.TestFiles.assertContains;
import static dev.kiln.tools.cli.TestFiles.assertElfMatches;
import static dev.kiln.tools.cli.TestFiles.listFileNames;
import static dev.kiln.tools.cli.TestFiles.writeFile;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.kiln.CompileOptions;
import dev.kiln.CompiledShader;
import dev.kiln.Gpu;
import dev.kiln.state.PipelineState;
import dev.kiln.testing.Command;
import dev.kiln.testing.Corpus;
import dev.kiln.testing.FossilizeArchive;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class FossilizeTest {
  private static final byte[] VERTEX = Corpus.readModule("post/fullscreen.vert");
  private static final byte[] FRAGMENT = Corpus.readModule("post/ambient_occlusion.frag");
  private static final byte[] TARGETS = Corpus.readModule("particles/soft.frag");
  private static final byte[] CONTROL = Corpus.readModule("tessellation/terrain.tesc");
  private static final byte[] COMPUTE = Corpus.readModule("reductions/sum.comp");
  private static final CompileOptions TGL = CompileOptions.of(Gpu.TGL);

  @TempDir Path inputDirectory;
  @TempDir Path outputDirectory;
  private final FossilizeArchive archive = new FossilizeArchive();

  private Command compileArchive(byte[] bytes) throws IOException {
    Path file = writeFile(inputDirectory.resolve("game.foz"), bytes);
    return Kiln.run("compile", file, "--no-link", "-o", outputDirectory);
  }

  private Path getOutputPath(int pipeline, String stage) {
    return outputDirectory.resolve("game/" + formatHash(pipeline) + "." + stage + ".elf");
  }

  @Test
  void compilesStagesWithPipelineConstantsAndState() throws IOException {
    archive.addModule(1, VERTEX);
    archive.addModule(2, FRAGMENT);
    archive.addModule(3, TARGETS);
    archive.addModule(4, CONTROL);
    archive.addEntry(
        5,
        9,
        formatJson(
            "renderPasses2",
            9,
            "'subpasses':[{},{'colorAttachments':[{'attachment':4294967295},{'attachment':0}]}]"));
    archive.addGraphicsPipeline(
        0x11,
        "'stages':[%s,%s],"
                .formatted(
                    formatStage(1, 1, ""),
                    formatStage(
                        16,
                        2,
                        ",'specializationInfo':{'data':'AAAAAAMAAAA=','mapEntries':[{'constantID':0,'offset':4,'size':4}]}"))
            + "'multisampleState':{'rasterizationSamples':4,'sampleShadingEnable':1,'minSampleShading':1.0}");
    archive.addGraphicsPipeline(
        0x12,
        "'stages':[%s,%s,%s],'renderPass':'%s','subpass':1,"
                .formatted(
                    formatStage(1, 1, ""),
                    formatStage(2, 4, ""),
                    formatStage(16, 3, ""),
                    formatHash(9))
            + "'tessellationState':{'patchControlPoints':4}");
    archive.addGraphicsPipeline(
        0x13,
        "'stages':[%s],'colorBlendState':{},'pNext':[{'sType':1000044002,'colorAttachmentFormats':[37]}],"
                .formatted(formatStage(16, 3, ""))
            + "'multisampleState':{'rasterizationSamples':0,'alphaToCoverageEnable':1},'dynamicState':{'dynamicState':[1000455005]}");
    assertContains(
        "6 kernels from 6 inputs", compileArchive(archive.toByteArray()).assertSuccess().err());
    PipelineState defaults = PipelineState.DEFAULT;
    assertElfMatches(getOutputPath(0x12, "vert"), VERTEX, TGL);
    assertElfMatches(
        getOutputPath(0x11, "frag"),
        FRAGMENT,
        TGL.withConstant(0, 3).withState(defaults.withSamples(4).withSampleShading(true)));
    assertElfMatches(
        getOutputPath(0x12, "tesc"), CONTROL, TGL.withState(defaults.withPatchControlPoints(4)));
    assertElfMatches(
        getOutputPath(0x12, "frag"), TARGETS, TGL.withState(defaults.withColorTargets(2)));
    assertElfMatches(
        getOutputPath(0x13, "frag"),
        TARGETS,
        TGL.withState(defaults.withColorTargets(1).withAlphaToCoverage(true)));
  }

  private void addComputePipeline() throws IOException {
    archive.addEntry(
        0, 2, "{\"physicalDeviceFeatures\":{\"robustBufferAccess\":1}}".getBytes(UTF_8));
    archive.addModule(2, COMPUTE);
    archive.addEntry(
        7,
        0x20,
        formatJson(
            "computePipelines",
            0x20,
            "'stage':"
                + formatStage(32, 2, ",'pNext':[{'sType':1000225001,'requiredSubgroupSize':32}]")));
  }

  @Test
  void rejectsStringInNumericField() throws IOException {
    archive.addEntry(
        0,
        2,
        "{'graphicsPipelines':{'2':{'multisampleState':{'minSampleShading':'half'}}}}"
            .replace('\'', '"')
            .getBytes(StandardCharsets.UTF_8));
    assertContains("is not Fossilize's JSON", compileArchive(archive.toByteArray()).err());
  }

  @Test
  void continuesAfterTruncatedEntryAndInvalidPipelines() throws IOException {
    addComputePipeline();
    archive.addGraphicsPipeline(0x21, "'stages':[" + formatStage(1, 7, "") + "]");
    archive.addGraphicsPipeline(0x22, "'stages':[" + formatStage(256, 2, "") + "]");
    archive.addGraphicsPipeline(0x23, "'stages':3");
    archive.addGraphicsPipeline(0x24, "'stages':[" + formatStage(1, 2, "") + "]");
    Command command =
        compileArchive(Arrays.copyOf(archive.toByteArray(), archive.toByteArray().length - 5));
    assertContains("is missing the shader module " + formatHash(7), command.err());
    assertContains("stage 0x100 is not supported", command.err());
    assertContains("is not Fossilize's JSON", command.err());
    assertContains("3 failed", command.err());
    assertEquals(1, listFileNames(outputDirectory).size());
    assertElfMatches(
        getOutputPath(0x20, "comp"), COMPUTE, TGL.withRobustAccess(true).withSubgroupSize(32));
    assertEquals(
        32,
        CompiledShader.read(Files.readAllBytes(getOutputPath(0x20, "comp")))
            .metadata()
            .execution()
            .simdWidth());
  }

  @Test
  void rejectsInvalidBase64Code() throws IOException {
    archive.addEntry(4, 2, formatJson("shaderModules", 2, "'code':'?'"));
    archive.addGraphicsPipeline(0x20, "'stages':[" + formatStage(1, 2, "") + "]");
    assertContains("has code that is not Base64", compileArchive(archive.toByteArray()).err());
  }

  @Test
  void replacesLineBreakInReportedHash() throws IOException {
    archive.addGraphicsPipeline(0x20, "'stages':[{'stage':1,'module':'a\\nb','name':'main'}]");
    assertContains("is missing the shader module a?b", compileArchive(archive.toByteArray()).err());
  }

  @Test
  void reportsRandomCorruptionWithoutExceptionText() throws IOException {
    addComputePipeline();
    Random random = new Random(1);
    int rejectedCount = 0;
    for (int iteration = 0; iteration < 300; iteration++) {
      byte[] bytes = archive.toByteArray();
      // The headers and the JSON are at the start and the end of the archive.
      bytes[Math.floorMod(random.nextInt(-250, 330), bytes.length)] = (byte) random.nextInt();
      Command command = compileArchive(bytes);
      assertFalse(command.err().matches("(?s).*(Exception|\\bnull\\b|\"\\w+\\.).*"), command.err());
      rejectedCount += command.status() == 0 ? 0 : 1;
    }
    assertTrue(rejectedCount > 100);
  }
}
