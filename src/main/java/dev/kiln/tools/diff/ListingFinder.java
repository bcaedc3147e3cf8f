package dev.kiln.tools.diff;

import dev.kiln.tools.batch.Input;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Finds the ELF files of changed shaders in the output directories of two runs. */
public record ListingFinder(Path beforeDirectory, Path afterDirectory) {
  /** Disassembles an ELF file. */
  @FunctionalInterface
  public interface Disassembly {
    String readListing(Path elf) throws IOException;
  }

  /**
   * Returns the listings of the {@code maxCount} most changed shaders. {@code warnings} receives a
   * message for each one whose file is missing.
   */
  public List<ListingDiff> compareListings(
      StatisticsDiff diff, int maxCount, Disassembly disassembly, Consumer<String> warnings)
      throws IOException {
    List<ListingDiff> listings = new ArrayList<>();
    for (ShaderPair shader : diff.listChangedShaders(maxCount)) {
      Path before = findElf(beforeDirectory, shader.before());
      Path after = findElf(afterDirectory, shader.after());
      if (before == null || after == null) {
        warnings.accept(
            TextReport.replaceControlCharacters(
                "%s has no ELF file named after %s"
                    .formatted(
                        before == null ? beforeDirectory : afterDirectory,
                        shader.before().formatName())));
      } else {
        listings.add(
            new ListingDiff(
                shader.toString(),
                disassembly.readListing(before),
                disassembly.readListing(after)));
      }
    }
    return listings;
  }

  /**
   * An output keeps its input's path below a directory that the statistics do not record, so this
   * tries each suffix of the path, the longest first.
   */
  private static @Nullable Path findElf(Path directory, ShaderRows shader) {
    Path path;
    try {
      path = directory.getFileSystem().getPath(shader.path()).normalize();
    } catch (InvalidPathException _) {
      return null;
    }
    for (int start = 0; start < path.getNameCount(); start++) {
      Path suffix = path.subpath(start, path.getNameCount());
      Path elf = directory.resolve(new Input(path, suffix).getOutputStem() + ".elf");
      if (!suffix.startsWith("..") && Files.isRegularFile(elf)) {
        return elf;
      }
    }
    return null;
  }
}
