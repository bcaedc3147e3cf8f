package dev.kiln.tools.cli;

import picocli.AutoComplete;
import picocli.CommandLine.Command;

/** {@code kiln completion}. */
@Command(
    name = "completion",
    description = "Prints a completion script for bash and zsh.",
    footer = {"%nExample:", "  source <(kiln completion)"})
final class CompletionCommand extends Subcommand {
  @Override
  public Integer call() {
    out().print(AutoComplete.bash("kiln", Main.createCommandLine()));
    return 0;
  }
}
