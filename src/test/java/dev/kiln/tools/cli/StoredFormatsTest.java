package dev.kiln.tools.cli;

import static dev.kiln.tools.cli.TestFiles.assertContains;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;

import com.google.gson.Gson;
import com.google.gson.JsonElement;
import com.google.gson.JsonParser;
import dev.kiln.CompiledShader;
import dev.kiln.elf.ElfException;
import dev.kiln.elf.StageState;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * Checks that files written by earlier releases can still be read. The samples were compiled from
 * the corpus and are never regenerated; each new format version gets a new directory.
 */
class StoredFormatsTest {
  private static final Path STORED = Path.of("src/test/resources/stored/1");
  private static final Path VERSION_2 = Path.of("src/test/resources/stored/2");

  @ParameterizedTest
  @EnumSource(
      mode = EnumSource.Mode.EXCLUDE,
      names = {"TASK", "MESH"})
  void readsVersion1Elf(StageState.Kind stage) throws IOException {
    assertNull(readAndCompareElf(STORED, stage).metadata().specialization());
  }

  @ParameterizedTest
  @EnumSource
  void readsSpecializationOfVersion2Elf(StageState.Kind stage) throws IOException {
    assertNotNull(readAndCompareElf(VERSION_2, stage).metadata().specialization());
  }

  private static CompiledShader readAndCompareElf(Path directory, StageState.Kind stage)
      throws IOException {
    String name = stage.name().toLowerCase(Locale.ROOT);
    Path elf = directory.resolve(name + ".elf");
    CompiledShader shader = CompiledShader.read(Files.readAllBytes(elf));
    JsonElement expected =
        JsonParser.parseString(Files.readString(directory.resolve(name + ".json")));
    Gson gson = new Gson();
    assertEquals(stage, shader.entryPoint().stage());
    assertJsonPreserved(
        expected.getAsJsonObject().get("device"), gson.toJsonTree(shader.device()), "device");
    assertJsonPreserved(
        expected.getAsJsonObject().get("metadata"), gson.toJsonTree(shader.metadata()), name);
    assertEquals(
        stage == StageState.Kind.COMPUTE, shader.binary().kernels().getFirst().zeInfo() != null);
    assertContains("EOT", Kiln.run("disasm", elf).assertSuccess().out());
    return shader;
  }

  /** Additional keys in {@code actual} are allowed, because records may gain components. */
  private static void assertJsonPreserved(
      JsonElement expected, JsonElement actual, String jsonPath) {
    assertNotNull(actual, jsonPath);
    if (expected.isJsonObject()) {
      expected
          .getAsJsonObject()
          .asMap()
          .forEach((key, old) ->
              assertJsonPreserved(old, actual.getAsJsonObject().get(key), jsonPath + "." + key));
    } else if (expected.isJsonArray()) {
      assertEquals(expected.getAsJsonArray().size(), actual.getAsJsonArray().size(), jsonPath);
      for (int index = 0; index < expected.getAsJsonArray().size(); index++) {
        assertJsonPreserved(
            expected.getAsJsonArray().get(index), actual.getAsJsonArray().get(index), jsonPath);
      }
    } else {
      assertEquals(expected, actual, jsonPath);
    }
  }

  /**
   * The samples cannot contain every constant, and would not detect a moved field that is 0 in all
   * of them.
   */
  @Test
  void preservesStoredEnumCodes() throws IOException, ReflectiveOperationException {
    List<String> lines = Files.readAllLines(STORED.resolve("enums.txt"));
    assertEquals(17, lines.size());
    assertCodesPreserved(lines);
    assertCodesPreserved(Files.readAllLines(VERSION_2.resolve("enums.txt")));
  }

  private static void assertCodesPreserved(List<String> lines) throws ReflectiveOperationException {
    for (String line : lines) {
      List<String> tokens = List.of(line.split(" "));
      Class<?> type = Class.forName("dev.kiln.elf." + tokens.getFirst());
      String[] namesByCode = new String[type.getEnumConstants().length];
      for (Object constant : type.getEnumConstants()) {
        int code = (int) type.getMethod("code").invoke(constant);
        assertNull(namesByCode[code], constant + " repeats a code");
        namesByCode[code] = constant.toString();
      }
      assertEquals(
          tokens.subList(1, tokens.size()),
          Arrays.asList(namesByCode).subList(0, tokens.size() - 1));
    }
  }

  @Test
  void rejectsNewerFormatVersion() throws IOException {
    byte[] elf = Files.readAllBytes(STORED.resolve("vertex.elf"));
    elf[new String(elf, StandardCharsets.ISO_8859_1).indexOf("KILN") + Integer.BYTES] = 99;
    assertContains(
        "format version 99",
        assertThrows(ElfException.class, () -> CompiledShader.read(elf)).getMessage());
  }

  @Test
  void comparesVersion1StatisticsWithFileThatHasOccupancy(@TempDir Path directory)
      throws IOException {
    Path stored = STORED.resolve("statistics.csv");
    List<String> lines = Files.readAllLines(stored);
    String header = lines.getFirst() + ",registers,occupancy\n";
    Path before =
        Files.writeString(directory.resolve("before.csv"), header + lines.get(1) + ",128,8\n");
    Path after =
        Files.writeString(directory.resolve("after.csv"), header + lines.get(1) + ",96,10\n");
    assertContains(
        "only one run has registers, occupancy",
        Kiln.run("diff", stored, after).assertSuccess().out());
    String report = Kiln.run("diff", before, after).assertSuccess().out();
    assertContains("registers helped:", report);
    assertContains("occupancy helped:", report);
  }

  @Test
  void readsVersion1StatisticsFile() throws IOException {
    Path stored = STORED.resolve("statistics.csv");
    String report = Kiln.run("diff", stored, stored).assertSuccess().out().replaceAll(" +", " ");
    for (String total :
        List.of(
            "instructions 804",
            "sends 69",
            "loops 2",
            "cycles 12466",
            "spills 0",
            "fills 0",
            "bytes 8376",
            "compile_us 665503")) {
      assertContains("\n" + total + " ", report);
    }
  }
}
