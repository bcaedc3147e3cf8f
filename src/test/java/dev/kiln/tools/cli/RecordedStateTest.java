package dev.kiln.tools.cli;

import static dev.kiln.testing.FossilizeArchive.formatHash;
import static dev.kiln.testing.FossilizeArchive.formatStage;
import static dev.kiln.tools.cli.TestFiles.assertContains;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import dev.kiln.CompiledShader;
import dev.kiln.elf.FragmentState;
import dev.kiln.elf.FragmentState.Feature;
import dev.kiln.elf.Specialization;
import dev.kiln.state.PipelineState;
import dev.kiln.state.SubgroupControl;
import dev.kiln.testing.Corpus;
import dev.kiln.testing.FossilizeArchive;
import dev.kiln.tools.exec.BuiltInVariable;
import dev.kiln.tools.exec.ExecutableShader;
import dev.kiln.tools.exec.FragmentSize;
import dev.kiln.tools.exec.Polygon;
import dev.kiln.tools.exec.Quad;
import dev.kiln.tools.exec.RasterState;
import dev.kiln.tools.exec.ResourceBindings;
import dev.kiln.tools.exec.VaryingComponent;
import dev.kiln.tools.exec.Varyings;
import dev.kiln.tools.exec.driver.Driver;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Pipeline state, from the command line or an archive to the ELF's code and metadata. */
@Tag("slow")
class RecordedStateTest {
  private static final Path INPUTS = Path.of("src/test/resources/pipeline-state");

  @TempDir Path directory;

  private CompiledShader readShader(String name) throws IOException {
    return CompiledShader.read(Files.readAllBytes(directory.resolve(name + ".elf")));
  }

  private Specialization readSpecialization(String name) throws IOException {
    return Objects.requireNonNull(readShader(name).metadata().specialization());
  }

  private Varyings shadePixel(int pipeline, RasterState raster, FragmentSize size)
      throws IOException {
    var program =
        (ExecutableShader.Fragment)
            Driver.load(readShader("cases/" + formatHash(pipeline) + ".frag").elf());
    List<Varyings> corners =
        IntStream.range(0, 3)
            .mapToObj(corner -> {
              Varyings vertex = new Varyings();
              vertex.setFloat(
                  VaryingComponent.of(BuiltInVariable.POSITION, corner % 2), 16 * corner);
              vertex.setFloat(VaryingComponent.of(BuiltInVariable.POSITION, 3), 1);
              return vertex;
            })
            .toList();
    Quad quad = new Quad(0, 0, List.of(1, 1, 1, 1), Quad.WHOLE_PIXEL, size);
    return program
        .shade(new ResourceBindings(), new Polygon(corners, true, 1, raster), List.of(quad))
        .getFirst()
        .outputs();
  }

  @ParameterizedTest
  @ValueSource(strings = {"tgl", "dg2", "lnl"})
  void appliesArchivedState(String target) throws IOException {
    Kiln.run(
            "compile", INPUTS.resolve("cases.foz"), "-o", directory, "--target", target, "--verify")
        .assertSuccess();
    assertEquals(
        32, readShader("cases/" + formatHash(0xa1) + ".comp").metadata().execution().simdWidth());
    var perSample =
        (FragmentState) readShader("cases/" + formatHash(0xa2) + ".frag").metadata().stage();
    assertTrue(perSample.features().contains(Feature.PER_SAMPLE));
    assertEquals(
        List.of(2),
        readSpecialization("cases/" + formatHash(0xa3) + ".frag").state().colorLocations());
    assertEquals(
        1,
        shadePixel(0xa3, RasterState.DEFAULT, FragmentSize.ONE_PIXEL)
            .getFloat(VaryingComponent.ofLocation(2, 2)));
    assertEquals(
        1,
        shadePixel(0xa4, new RasterState(false, true, 3, false), FragmentSize.ONE_PIXEL)
            .getFloat(VaryingComponent.ofLocation(0, 0)));
    assertEquals(
        5,
        shadePixel(0xa5, RasterState.DEFAULT, new FragmentSize(2, 2))
            .getFloat(VaryingComponent.ofLocation(0, 0)));
  }

  @ParameterizedTest
  @ValueSource(strings = {"tgl", "dg2", "lnl"})
  void handlesStandaloneShadersAndWhitelists(String target) throws IOException {
    assertContains(
        "5 kernels from 5 inputs",
        Kiln.run("compile", INPUTS.resolve("steam"), "-o", directory, "--target", target)
            .assertSuccess()
            .err());
    assertContains(
        "span 34 slots",
        Kiln.run("compile", INPUTS.resolve("span.frag"), "-o", directory, "--target", target)
            .err());
    assertFalse(Files.exists(directory.resolve("span.frag.elf")));
    Kiln.run("compile", INPUTS.resolve("sample.frag"), "-o", directory, "--target", target)
        .assertSuccess();
    assertTrue(
        ((FragmentState) readShader("sample.frag").metadata().stage())
            .features()
            .contains(Feature.PER_SAMPLE));
    Kiln.run(
            "check", INPUTS.resolve("sample.frag"), INPUTS.resolve("cases.foz"), "--target", target)
        .assertSuccess();
  }

  @Test
  void recordsCommandLineState() throws IOException {
    Path source =
        Files.writeString(
            directory.resolve("a.frag"),
            """
            #version 450
            layout(constant_id = 3) const bool enabled = false;
            layout(constant_id = 5) const double scale = 1;
            layout(constant_id = 8) const int bias = -1;
            layout(location = 1) out float color;
            void main() { color = enabled ? float(scale) : bias; }
            """);
    String flags =
        "--samples 4 --sample-shading --alpha-to-coverage --color-targets 3 --patch-control-points"
            + " 5 --dynamic-alpha-to-coverage --color-locations 1,-1 --conservative-rasterization"
            + " --variable-shading-rate --robust --subgroup-size 16 --allow-varying-subgroup-size"
            + " --require-full-subgroups --spec 3=true --spec 5=-2 --spec 9=1 --emit elf,json";
    List<Object> arguments = new ArrayList<>(List.of("compile", source, "-o", directory));
    arguments.addAll(List.of(flags.split(" ")));
    Kiln.run(arguments.toArray()).assertSuccess();
    assertEquals(
        new Specialization(
            new PipelineState(4, true, true, 3, 5, true, List.of(1, -1), true, true, false),
            true,
            new SubgroupControl(16, true, true),
            List.of(
                new Specialization.Constant(3, 1),
                new Specialization.Constant(5, Double.doubleToLongBits(-2)),
                new Specialization.Constant(8, 0xffff_ffffL))),
        readSpecialization("a.frag"));
    JsonObject json =
        JsonParser.parseString(Files.readString(directory.resolve("a.frag.json")))
            .getAsJsonObject();
    assertEquals(
        4,
        json.getAsJsonObject("metadata")
            .getAsJsonObject("specialization")
            .getAsJsonObject("state")
            .get("samples")
            .getAsInt());
  }

  @Test
  void rejectsInvalidColorLocations() {
    assertContains(
        "two color attachments have the location 1",
        Kiln.run(
                "compile",
                INPUTS.resolve("sample.frag"),
                "-o",
                directory,
                "--color-locations",
                "1,1")
            .err());
  }

  @Test
  void recordsDynamicStateLibrariesAndNullDescriptors() throws IOException {
    var archive = new FossilizeArchive();
    archive.addEntry(
        0,
        2,
        "{\"physicalDeviceFeatures\":{\"pNext\":[{\"sType\":1000286000,\"nullDescriptor\":1}]}}"
            .getBytes(UTF_8));
    archive.addModule(1, Corpus.readModule("particles/soft.frag"));
    String stages = "'stages':[" + formatStage(16, 1, ",'flags':1") + "],";
    archive.addGraphicsPipeline(
        2,
        stages
            + "'multisampleState':{'rasterizationSamples':1,'sampleShadingEnable':1,'minSampleShading':0.5},"
            + "'dynamicState':{'dynamicState':[1000455005,1000455007,1000455014,1000226000]}");
    archive.addGraphicsPipeline(3, stages + "'pNext':[{'sType':1000320002,'flags':4}]");
    archive.addGraphicsPipeline(
        4,
        stages
            + "'colorBlendState':{},'pNext':[{'sType':1000044002,'colorAttachmentFormats':[37,37]},"
            + "{'sType':1000232001,'colorAttachmentLocations':[4294967295,0]},{'sType':1000232002,'colorAttachmentInputIndices':[1,0]},"
            + "{'sType':1000226001,'fragmentSize':{'width':1,'height':1},'combinerOps':[0,0]}]");
    Kiln.run(
            "compile",
            Files.write(directory.resolve("game.foz"), archive.toByteArray()),
            "-o",
            directory)
        .assertSuccess();

    PipelineState library =
        PipelineState.DEFAULT.withDynamicAlphaToCoverage(true).withConservativeRasterization(true);
    Specialization dynamic = readSpecialization("game/" + formatHash(2) + ".frag");
    assertEquals(library.withSampleShading(true).withVariableShadingRate(true), dynamic.state());
    assertTrue(dynamic.robustAccess());
    assertEquals(new SubgroupControl(0, true, false), dynamic.subgroups());
    assertEquals(library, readSpecialization("game/" + formatHash(3) + ".frag").state());
    assertEquals(
        PipelineState.DEFAULT.withColorTargets(3).withColorLocations(List.of(-1, 0)),
        readSpecialization("game/" + formatHash(4) + ".frag").state());
  }
}
