/**
 * The compile server. Its client is the launcher script, which reaches it through FIFOs in a
 * directory that only its user can access; {@link dev.kiln.tools.server.Connection} specifies the
 * protocol.
 */
@NullMarked
package dev.kiln.tools.server;

import org.jspecify.annotations.NullMarked;
