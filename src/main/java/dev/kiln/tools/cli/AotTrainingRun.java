package dev.kiln.tools.cli;

import dev.kiln.tools.glsl.Language;
import dev.kiln.tools.glsl.SourceCompiler;
import dev.kiln.tools.glsl.SourceOptions;
import dev.kiln.tools.glsl.SourceStage;
import java.io.IOException;
import java.nio.file.Path;
import java.util.stream.Stream;

/** The training run for the launcher's AOT cache. It runs each common command on the corpus. */
final class AotTrainingRun {
  private AotTrainingRun() {}

  /** Takes the corpus directory and an output directory as {@code arguments}. */
  public static void main(String[] arguments) throws IOException {
    Path corpus = Path.of(arguments[0]);
    Path outputDirectory = Path.of(arguments[1]);
    Path statistics = outputDirectory.resolve("stats.csv");
    Path source = corpus.resolve("post/tonemap.frag");
    for (int iteration = 0; iteration < 2; iteration++) {
      runCommand(
          "compile",
          corpus,
          "-o",
          outputDirectory,
          "--stats",
          statistics,
          "--cache",
          outputDirectory.resolve("cache"));
    }
    runCommand(
        "compile",
        source,
        "-o",
        outputDirectory,
        "--target",
        "dg2,lnl",
        "--emit",
        "elf,bin,asm,ir,json,html");
    // The shaderc process uses the same AOT cache but is not recorded, so its classes are loaded
    // here.
    try (SourceCompiler shaderc = new SourceCompiler()) {
      shaderc.compile(source, SourceOptions.of(Language.GLSL).withStage(SourceStage.FRAGMENT));
    }
    runCommand("analyze", corpus.resolve("post/fullscreen.vert.spv"));
    runCommand("disasm", outputDirectory.resolve("post/blur.comp.elf"));
    runCommand("diff", statistics, statistics);
  }

  private static void runCommand(Object... arguments) {
    String[] commandLine = Stream.of(arguments).map(Object::toString).toArray(String[]::new);
    if (Main.runProcess(commandLine) != 0) {
      throw new IllegalStateException("kiln " + String.join(" ", commandLine) + " failed");
    }
  }
}
