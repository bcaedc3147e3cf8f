/** The {@code kiln} command: one class for each subcommand. */
@NullMarked
package dev.kiln.tools.cli;

import org.jspecify.annotations.NullMarked;
