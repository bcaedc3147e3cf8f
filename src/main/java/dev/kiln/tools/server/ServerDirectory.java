package dev.kiln.tools.server;

import java.io.File;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Objects;
import org.apache.commons.io.FileUtils;

/**
 * The runtime directory of one installation's server.
 *
 * @param path a subdirectory of the user's runtime directory; both have mode 0700
 */
public record ServerDirectory(Path path) {
  private static final String PRIVATE_MODE = "rwx------";

  /** The server holds an exclusive lock on this file until its process exits. */
  Path lockFile() {
    return path.resolve("lock");
  }

  Path logFile() {
    return path.resolve("log");
  }

  Path statusFile() {
    return path.resolve("status");
  }

  /** Each line written to this FIFO is the identifier of a client, or a stop request. */
  Path connectFifo() {
    return path.resolve("connect");
  }

  /** The server never writes to this FIFO, so it becomes readable only when the server exits. */
  Path livenessFifo() {
    return path.resolve("liveness");
  }

  /** Creates the directory and its parent, and throws if another user could access either. */
  void createPrivate() throws IOException {
    for (Path directory : List.of(path.resolveSibling(""), path)) {
      try {
        Files.createDirectory(
            directory,
            PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString(PRIVATE_MODE)));
      } catch (FileAlreadyExistsException _) {
        // An existing directory must pass the same check.
      }
      requirePrivate(directory);
    }
  }

  private static void requirePrivate(Path directory) throws IOException {
    if (!Files.isDirectory(directory, LinkOption.NOFOLLOW_LINKS)
        || !Files.getAttribute(directory, "unix:uid").equals(Posix.getUserId())
        || !PosixFilePermissions.toString(Files.getPosixFilePermissions(directory))
            .equals(PRIVATE_MODE)) {
      throw new IOException(
          directory
              + " must be a directory of this user with mode 0700; remove it, or set"
              + " XDG_RUNTIME_DIR");
    }
  }

  /** Deletes everything except the lock file and the log. The caller must hold the lock. */
  void deleteTransientFiles() {
    for (File file : Objects.requireNonNullElse(path.toFile().listFiles(), new File[0])) {
      if (!file.equals(lockFile().toFile()) && !file.equals(logFile().toFile())) {
        FileUtils.deleteQuietly(file);
      }
    }
  }

  /** Opens {@code fifo} for both reading and writing, which never blocks. */
  static FileChannel openFifo(Path fifo) throws IOException {
    return FileChannel.open(fifo, StandardOpenOption.READ, StandardOpenOption.WRITE);
  }
}
