package dev.kiln.tools.cli;

import dev.kiln.CompileOptions;
import dev.kiln.Compiler;
import dev.kiln.elf.ClientApi;
import dev.kiln.tools.batch.Failure;
import dev.kiln.tools.batch.InputResolver;
import dev.kiln.tools.batch.Invocation;
import dev.kiln.tools.batch.LinkMode;
import dev.kiln.tools.batch.SpirvLoader;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The arguments shared by the commands that compile shaders from a list of paths. */
final class ShaderArguments {
  @Parameters(
      paramLabel = "PATH",
      arity = "0..*",
      description =
          "SPIR-V, GLSL, HLSL, .spvasm or .shader_test files, directories, .zip or .foz archives,"
              + " @FILE with a"
              + " path on each line, or - for standard input.")
  private List<Path> paths = new ArrayList<>();

  @Option(
      names = "--manifest",
      paramLabel = "FILE.json",
      description = "Add the entries of a JSON list, each with its own input, options and output.")
  private List<Path> manifests = new ArrayList<>();

  @Option(
      names = "--link",
      negatable = true,
      description =
          "Link the named shaders as one pipeline, and in directories those whose names differ only"
              + " in the stage. With --no-link, even the pipelines of archives are not linked.")
  private @Nullable Boolean links;

  @Option(
      names = "--api",
      paramLabel = "vulkan|opengl",
      description = "The API that GLSL and SPIR-V files are written for; by default, vulkan.")
  private String api = "vulkan";

  @Option(
      names = "--stdin-name",
      paramLabel = "NAME",
      description = "Read standard input like a file of this name; by default, as SPIR-V or GLSL.")
  private @Nullable Path standardInputName;

  @Option(
      names = "--timeout",
      paramLabel = "SECONDS",
      description = "The timeout for each compilation, and for shaderc on each source.")
  private @Nullable Double timeoutSeconds;

  @Option(names = "--trace", description = "Print the Java stack trace of each failure.")
  private boolean trace;

  @Mixin private CodegenArguments code = new CodegenArguments();
  @Mixin private SourceArguments source = new SourceArguments();
  @Mixin private PipelineArguments pipeline = new PipelineArguments();

  CodegenArguments code() {
    return code;
  }

  /** Resolves the inputs, and prints to {@code err} why a directory has none. */
  InputResolver resolveInputs(Invocation invocation, PrintWriter err) throws IOException {
    return resolveInputs(getAllInputs(), invocation, err);
  }

  /** Paths and manifests whose inputs are resolved together. */
  record InputArguments(List<Path> paths, List<Path> manifests) {
    String formatNames() {
      return Stream.concat(paths.stream(), manifests.stream())
          .map(Path::toString)
          .collect(Collectors.joining(", "));
    }
  }

  /** Returns each path and each manifest on its own. */
  List<InputArguments> splitInputs() {
    InputArguments all = getAllInputs();
    return Stream.concat(
            all.paths.stream().map(path -> new InputArguments(List.of(path), List.of())),
            all.manifests.stream().map(file -> new InputArguments(List.of(), List.of(file))))
        .distinct()
        .toList();
  }

  InputArguments getAllInputs() {
    if (paths.isEmpty() && manifests.isEmpty()) {
      throw new UsageException("no input: pass a PATH or --manifest");
    }
    if (standardInputName != null
        && (standardInputName.getFileName() == null
            || paths.stream().noneMatch(Invocation::isStandardStream))) {
      throw new UsageException("--stdin-name needs a file name, and '-' as an input");
    }
    return new InputArguments(paths, manifests);
  }

  InputResolver resolveInputs(InputArguments arguments, Invocation invocation, PrintWriter err)
      throws IOException {
    InputResolver inputs = new InputResolver(source.createOptions());
    if (parseClientApi() == ClientApi.OPENGL) {
      inputs.selectOpenGl();
    }
    if (links != null) {
      inputs.setLinkMode(links ? LinkMode.ALL : LinkMode.NONE);
    }
    try {
      addInputs(inputs, arguments, invocation);
      if (inputs.listInputs().isEmpty()) {
        throw new UsageException(
            "no shaders in "
                + arguments.formatNames()
                + inputs.listWarnings().stream().map("\n  "::concat).collect(Collectors.joining()));
      }
    } catch (IOException | RuntimeException e) {
      inputs.close();
      throw e;
    }
    inputs.listWarnings().forEach(warning -> err.println("kiln: warning: " + warning));
    return inputs;
  }

  private void addInputs(InputResolver inputs, InputArguments arguments, Invocation invocation)
      throws IOException {
    for (Path path : new LinkedHashSet<>(arguments.paths)) {
      if (Invocation.isStandardStream(path)) {
        inputs.addStandardInput(invocation, standardInputName);
      } else {
        inputs.addArgument(path);
      }
    }
    for (Path manifest : arguments.manifests) {
      inputs.addManifest(manifest);
    }
  }

  SpirvLoader createLoader() {
    return createLoader(Compiler.DEFAULT_MEMORY_LIMIT, Invocation.ofProcess());
  }

  SpirvLoader createLoader(long memoryLimit, Invocation invocation) {
    return new SpirvLoader(
        source.createOptions().withLineInfo(),
        invocation.createShadercClient(parseTimeout(), memoryLimit));
  }

  /** Returns the options of a command that accepts a single target. */
  CompileOptions createOptions() {
    return applyArguments(code.createOptions());
  }

  List<CompileOptions> createTargetOptions() {
    return code.createTargetOptions().stream().map(this::applyArguments).toList();
  }

  private CompileOptions applyArguments(CompileOptions target) {
    CompileOptions options = pipeline.applyTo(target).withClientApi(parseClientApi());
    Duration timeout = parseTimeout();
    if (timeout != null) {
      options = options.withTimeout(timeout);
    }
    String entry = source.entry();
    return entry == null ? options : options.withEntry(entry);
  }

  private ClientApi parseClientApi() {
    return switch (api.toLowerCase(Locale.ROOT)) {
      case "vulkan" -> ClientApi.VULKAN;
      case "opengl" -> ClientApi.OPENGL;
      default -> throw new UsageException("--api is '" + api + "', but must be vulkan or opengl");
    };
  }

  private @Nullable Duration parseTimeout() {
    if (timeoutSeconds == null) {
      return null;
    }
    Duration timeout = Duration.ofNanos((long) (timeoutSeconds * 1e9));
    if (!timeout.isPositive()) {
      throw new UsageException(
          "--timeout is " + timeoutSeconds + ", but must be greater than zero");
    }
    return timeout;
  }

  /** Prints the failures and returns the exit status. */
  int reportFailures(List<Failure> failures, PrintWriter err) {
    failures.forEach(failure -> err.println(formatFailure(failure)));
    return failures.isEmpty() ? 0 : Main.EXIT_FAILURE;
  }

  /** Returns the message of {@code failure}, followed by its stack trace if --trace is set. */
  String formatFailure(Failure failure) {
    var text = new StringWriter().append(failure.message());
    if (trace) {
      text.append(System.lineSeparator());
      failure.cause().printStackTrace(new PrintWriter(text));
    }
    return text.toString();
  }
}
