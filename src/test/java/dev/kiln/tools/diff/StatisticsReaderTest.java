package dev.kiln.tools.diff;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class StatisticsReaderTest {
  private static final String CLEAN = "shader,simd,instructions\né.spv,16,12000\n";

  @TempDir Path directory;

  private String compareWithClean(String text, Charset charset) throws IOException {
    Path before = Files.writeString(directory.resolve("before.csv"), CLEAN);
    Path after = Files.writeString(directory.resolve("after.csv"), text, charset);
    var diff =
        new StatisticsDiff(
            StatisticsReader.readRun(List.of(before)), StatisticsReader.readRun(List.of(after)));
    return TextReport.formatReport(new DiffReport(diff, 5, List.of(), List.of()));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "\uFEFFshader;simd;instructions\r\né.spv;16;12000\r\n",
        "sep=;\r\nshader;simd;instructions\r\né.spv;16,0;12.000,00\r\n;;\r\n",
        "shader;simd;instructions\né.spv;16;12.000\n",
        "shader;simd;instructions\né.spv;16;12\u00A0000\n",
        "shader;simd;instructions\né.spv;16;12'000.00\n",
        "shader\tsimd\tinstructions\né.spv\t16\t12000,0\n",
        "\"Nightly run, tgl\",,\n\n\"Shader\",\"SIMD\",\"Instructions\"\né.spv,16.0,\"12,000\"\n"
      })
  void readsSpreadsheetFormats(String text) throws IOException {
    String expected = compareWithClean(CLEAN, UTF_8);
    assertEquals(expected, compareWithClean(text, UTF_8));
    assertEquals(expected, compareWithClean(text.replace("\uFEFF", ""), UTF_16));
  }

  @ParameterizedTest
  @ValueSource(strings = {"12,000", "12,5", "1,2E+04", "1.234.00"})
  void rejectsAmbiguousOrInexactCount(String cell) {
    String text = "title\r\nshader;simd;instructions\r\na;16;" + cell;
    String message =
        assertThrows(IOException.class, () -> compareWithClean(text, UTF_8)).getMessage();
    assertTrue(message.contains("line 3: '" + cell + "' in column instructions"), message);
  }

  @Test
  void rejectsShaderPathInLegacyEncoding() {
    String message =
        assertThrows(IOException.class, () -> compareWithClean(CLEAN, ISO_8859_1)).getMessage();
    assertTrue(message.contains("is not UTF-8"), message);
  }
}
