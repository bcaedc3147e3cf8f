package dev.kiln.tools.cli;

import dev.kiln.tools.batch.CompilerPool;
import dev.kiln.tools.batch.Invocation;
import dev.kiln.tools.io.ErrorMessages;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.IVersionProvider;
import picocli.CommandLine.ParseResult;
import picocli.CommandLine.ScopeType;

/**
 * The command-line entry point. The exit status is 0 on success, 1 if a shader failed, and 2 for a
 * usage error.
 */
@Command(
    name = "kiln",
    description = "Compiles SPIR-V shaders to Intel GPU machine code.",
    mixinStandardHelpOptions = true,
    versionProvider = Main.Version.class,
    scope = ScopeType.INHERIT,
    footer = {
      "%nExamples:",
      "  kiln compile shaders -o out --target dg2",
      "  kiln compile a.frag --emit html",
      "  kiln analyze a.frag --target tgl,lnl",
      "  kiln diff before.csv after.csv",
      "%nRun 'kiln COMMAND --help' for a command's options."
    })
public final class Main {
  static final int EXIT_FAILURE = 1;
  static final int EXIT_USAGE = 2;

  private static final List<String> COMMANDS =
      List.of(
          "compile",
          "analyze",
          "targets",
          "devices",
          "diff",
          "disasm",
          "bench",
          "opt",
          "check",
          "run",
          "server",
          "completion");

  private final Invocation invocation;

  private Main(Invocation invocation) {
    this.invocation = invocation;
  }

  Invocation invocation() {
    return invocation;
  }

  public static void main(String[] arguments) {
    System.exit(runProcess(arguments));
  }

  /** Returns the exit status. */
  static int runProcess(String... arguments) {
    // No option has these types, and picocli would find their converters by reflection.
    System.setProperty("picocli.converters.excludes", "java.sql.*,java.time.*");
    if (arguments.length > 0 && arguments[0].equals("compile")) {
      try (CompilerPool pool = new CompilerPool()) {
        Preloader.startPreloading(pool, List.of(arguments));
        return runCommand(Invocation.ofProcess(pool), arguments);
      }
    }
    return runCommand(Invocation.ofProcess(), arguments);
  }

  private static int runCommand(Invocation invocation, String... arguments) {
    CommandLine commandLine = createCommandLine(invocation, arguments);
    // Calling getOut before execute makes all subcommands share one writer.
    PrintWriter out = commandLine.getOut();
    int status = commandLine.execute(arguments);
    out.flush();
    return status;
  }

  static CommandLine createCommandLine(String... arguments) {
    return createCommandLine(Invocation.ofProcess(), arguments);
  }

  /**
   * Introspecting a subcommand takes milliseconds, so if {@code arguments} name one, only that one
   * is registered.
   */
  static CommandLine createCommandLine(Invocation invocation, String... arguments) {
    CommandLine commandLine = new CommandLine(new Main(invocation));
    boolean isNamed = arguments.length > 0 && COMMANDS.contains(arguments[0]);
    for (String name : isNamed ? List.of(arguments[0]) : COMMANDS) {
      commandLine.addSubcommand(createSubcommand(name));
    }
    return commandLine
        .registerConverter(Path.class, invocation::getPath)
        .setExpandAtFiles(false)
        .setCaseInsensitiveEnumValuesAllowed(true)
        .setParameterExceptionHandler((error, _) -> reportUsageError(error, error.getCommandLine()))
        .setExecutionExceptionHandler(Main::handleException);
  }

  private static Object createSubcommand(String name) {
    return switch (name) {
      case "compile" -> new CompileCommand();
      case "analyze" -> new AnalyzeCommand();
      case "targets" -> new TargetsCommand();
      case "devices" -> new DevicesCommand();
      case "diff" -> new DiffCommand();
      case "disasm" -> new DisasmCommand();
      case "bench" -> new BenchCommand();
      case "opt" -> new OptCommand();
      case "check" -> new CheckCommand();
      case "run" -> new RunCommand();
      case "server" -> new ServerCommand();
      case "completion" -> new CompletionCommand();
      default -> throw new IllegalArgumentException(name);
    };
  }

  private static int reportUsageError(Exception error, CommandLine command) {
    command.getErr().println("kiln: " + error.getMessage());
    command.getErr().println("Try '" + command.getCommandSpec().qualifiedName() + " --help'.");
    return EXIT_USAGE;
  }

  private static int handleException(Exception error, CommandLine command, ParseResult parsed)
      throws Exception {
    if (error instanceof UsageException) {
      return reportUsageError(error, command);
    }
    if (!(error instanceof IOException)) {
      throw error;
    }
    command.getErr().println("kiln: " + ErrorMessages.describeException(error));
    return EXIT_USAGE;
  }

  /** The version in the jar's manifest. */
  static final class Version implements IVersionProvider {
    @Override
    public String[] getVersion() {
      return new String[] {
        "kiln "
            + Objects.requireNonNullElse(
                Main.class.getPackage().getImplementationVersion(), "(not packaged)")
      };
    }
  }
}
