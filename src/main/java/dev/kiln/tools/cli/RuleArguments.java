package dev.kiln.tools.cli;

import dev.kiln.ir.rules.RuleFile;
import dev.kiln.tools.glsl.SourceException;
import dev.kiln.tools.glsl.SourceFileReader;
import dev.kiln.tools.io.ErrorMessages;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The {@code --rules} argument. */
final class RuleArguments {
  @Option(
      names = "--rules",
      paramLabel = "FILE",
      description = "Try the algebraic rules in FILE before the built-in ones.")
  private List<Path> paths = new ArrayList<>();

  private @Nullable List<RuleFile> files;

  List<Path> paths() {
    return paths;
  }

  /** Returns the rule files, which the first call reads. */
  List<RuleFile> getFiles() {
    if (files == null) {
      files = paths.stream().map(RuleArguments::readFile).toList();
    }
    return files;
  }

  private static RuleFile readFile(Path path) {
    if (Files.isDirectory(path)) {
      throw new UsageException("--rules " + path + ": is a directory");
    }
    try {
      return RuleFile.parse(path.toString(), SourceFileReader.read(path));
    } catch (IOException e) {
      throw new UsageException("--rules " + ErrorMessages.describeException(e));
    } catch (SourceException | IllegalArgumentException e) {
      throw new UsageException(e.getMessage());
    }
  }
}
