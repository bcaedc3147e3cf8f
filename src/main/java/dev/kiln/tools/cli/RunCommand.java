package dev.kiln.tools.cli;

import dev.kiln.CompileOptions;
import dev.kiln.amber.Amber;
import dev.kiln.amber.Outcome;
import dev.kiln.tools.check.IrCheckpoint;
import dev.kiln.tools.exec.device.DeviceRunner;
import dev.kiln.tools.io.FileTree;
import dev.kiln.tools.piglit.ProgramLoader;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Queue;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Function;
import java.util.stream.Gatherers;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code kiln run}. */
@Command(
    name = "run",
    description = "Runs Amber and piglit tests on compiled code in the simulator, or on a GPU.",
    sortOptions = false,
    footer = {
      "%nExample:",
      "  kiln run tests --target lnl --simd 32",
      "  kiln run tests --device 0"
    })
final class RunCommand extends Subcommand {
  @Parameters(
      arity = "1..*",
      paramLabel = "PATH",
      description = "Tests, or directories of .amber, .vkscript and .shader_test files.")
  private List<Path> paths = new ArrayList<>();

  @Option(
      names = "--interpret",
      paramLabel = "IR",
      description = "Run the translated or the optimized IR instead of machine code.")
  private @Nullable IrCheckpoint interpreted;

  @Option(names = "--no-link", description = "Compile the stages of a .shader_test separately.")
  private boolean compilesSeparately;

  @Mixin private ThreadArguments threads = new ThreadArguments();

  @Mixin private DeviceArguments device = new DeviceArguments();

  @Mixin private CodegenArguments code = new CodegenArguments();

  @Override
  public Integer call() throws IOException {
    if (device.isPresent() && interpreted != null) {
      throw new UsageException("--interpret and --device cannot be used together");
    }
    try (DeviceRunner runner = device.createRunner(code)) {
      if (runner != null) {
        return runScripts(Amber.Loader.ofDevice(runner));
      }
      return runScripts(interpreted == null ? Amber.Loader.SIMULATOR : interpreted::loadShader);
    }
  }

  private int runScripts(Amber.Loader loader) throws IOException {
    CompileOptions options = code.createOptions();
    Map<Path, IOException> searchErrors = new TreeMap<>();
    List<Path> scripts = findScripts(searchErrors);
    var counts = new StatusCounts();
    searchErrors.values().forEach(error -> reportOutcome(TestFileRunner.toOutcome(error), counts));
    ProgramLoader programLoader =
        compilesSeparately || interpreted != null || device.isPresent()
            ? ProgramLoader.ofSeparateStages(loader)
            : ProgramLoader.LINKED;
    int threadCount = device.isPresent() ? 1 : threads.getThreadCount();
    Queue<TestFileRunner> idleRunners = new ConcurrentLinkedQueue<>();
    Function<Path, Outcome> runScript =
        script -> {
          TestFileRunner runner =
              Objects.requireNonNullElseGet(
                  idleRunners.poll(), () -> new TestFileRunner(options, loader, programLoader));
          try {
            return runner.run(script);
          } finally {
            idleRunners.add(runner);
          }
        };
    try {
      (threadCount == 1
              ? scripts.stream().map(runScript)
              : scripts.stream().gather(Gatherers.mapConcurrent(threadCount, runScript)))
          .forEachOrdered(outcome -> reportOutcome(outcome, counts));
    } finally {
      idleRunners.forEach(TestFileRunner::close);
    }
    out().println(counts.formatSummary());
    return counts.getExitStatus();
  }

  private void reportOutcome(Outcome outcome, StatusCounts counts) {
    counts.addResult(outcome.status());
    if (!outcome.passed()) {
      out().println(outcome.status() + " " + outcome.detail());
    }
  }

  private List<Path> findScripts(Map<Path, IOException> errors) throws IOException {
    List<Path> scripts = new ArrayList<>();
    for (Path path : paths) {
      if (!Files.isDirectory(path)) {
        if (Files.notExists(path, LinkOption.NOFOLLOW_LINKS)) {
          throw new NoSuchFileException(path.toString());
        }
        scripts.add(path);
        continue;
      }
      FileTree tree = FileTree.scanDirectory(path);
      errors.putAll(tree.errors());
      List<Path> found = tree.files().stream().filter(TestFileRunner::isTestFile).toList();
      if (found.isEmpty() && tree.errors().isEmpty()) {
        throw new UsageException(path + " contains no .amber, .vkscript or .shader_test file");
      }
      scripts.addAll(found);
    }
    return scripts;
  }
}
