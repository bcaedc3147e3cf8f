package dev.kiln.testing;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledIfSystemProperty;
import org.junit.jupiter.api.io.TempDir;

@DisabledIfSystemProperty(named = "kiln.rewrite", matches = "true")
class ExpectedFailuresTest {
  @Test
  void reportsDifferencesInBothDirections(@TempDir Path directory) throws IOException {
    var list =
        new ExpectedFailures(
            Files.writeString(directory.resolve("list.txt"), "# comment\r\ntgl a\ntgl b\nlnl c\n"));

    list.assertMatches(List.of("tgl b", "tgl a"), entry -> entry.startsWith("tgl"));
    AssertionError error =
        assertThrows(
            AssertionError.class,
            () -> list.assertMatches(List.of("tgl a", "tgl d", "lnl c"), _ -> true));

    assertEquals(
        List.of("unexpected failure: tgl d", "expected failure did not occur: tgl b"),
        String.valueOf(error.getMessage()).lines().skip(1).toList());
  }
}
