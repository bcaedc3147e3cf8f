package dev.kiln.intel.isa;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.kiln.elf.Device.Architecture;
import dev.kiln.testing.Command;
import dev.kiln.testing.ExternalTools;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Runs Intel's assembler and disassembler, iga64, in a temporary directory. */
public record Iga(Architecture architecture, Path directory) {
  /** Disassembles {@code bytes} to the format of {@link #normalizeListing}. */
  public List<String> disassemble(byte[] bytes) {
    try {
      Path binary = Files.write(directory.resolve("in.bin"), bytes);
      return normalizeListing(
          runIga("-d", "-Xprint-hex-floats", "-Xno-print-bfnexprs", binary).out());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Assembles {@code listing} and asserts that there are no warnings. */
  public byte[] assemble(String listing) {
    return assemble(listing, "-Wall");
  }

  public byte[] assemble(String listing, String option) {
    try {
      Path source = Files.writeString(directory.resolve("in.asm"), listing);
      Path binary = directory.resolve("out.bin");
      Command command = runIga("-a", option, source, "-o", binary);
      assertEquals(List.of(), command.err().lines().limit(12).toList());
      return Files.readAllBytes(binary);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /**
   * Returns the instructions of {@code listing} with single spaces, without labels and comments.
   */
  public static List<String> normalizeListing(String listing) {
    return listing
        .lines()
        .map(line -> line.contains("//") ? line.substring(0, line.indexOf("//")) : line)
        .map(line -> line.strip().replaceAll(" +", " "))
        .filter(line -> !line.isEmpty() && !line.endsWith(":"))
        .toList();
  }

  /** Asserts that the lists are equal, and reports the first 8 differences otherwise. */
  public static void assertSameInstructions(List<String> expected, List<String> actual) {
    List<String> differences = new ArrayList<>();
    for (int i = 0; i < Math.min(expected.size(), actual.size()) && differences.size() < 8; i++) {
      if (!expected.get(i).equals(actual.get(i))) {
        differences.add("\n" + expected.get(i) + "\n" + actual.get(i));
      }
    }
    assertEquals(List.of(), differences);
    assertEquals(expected.size(), actual.size());
  }

  private Command runIga(Object... arguments) {
    List<Object> commandLine = new ArrayList<>(List.of("-p=" + getPlatformName()));
    commandLine.addAll(List.of(arguments));
    return ExternalTools.run("iga64", commandLine.toArray()).assertSuccess();
  }

  private String getPlatformName() {
    return switch (architecture) {
      case XE_LP -> "xe";
      case XE_HPG -> "xehpg";
      case XE2 -> "xe2";
      case XE3 -> "xe3";
    };
  }
}
