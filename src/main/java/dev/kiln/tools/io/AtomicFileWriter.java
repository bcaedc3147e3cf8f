package dev.kiln.tools.io;

import java.io.File;
import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.util.Arrays;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import org.jspecify.annotations.Nullable;

/**
 * Writes files atomically by renaming a hidden temporary file. JVM shutdown waits for writes in
 * progress; temporary files left by SIGKILL are deleted by the next run. Threads and processes may
 * share directories.
 */
public final class AtomicFileWriter {
  private static final String PARTIAL_PREFIX = ".kiln-";
  private static final String PARTIAL_SUFFIX = ".partial";
  private static final int MAX_ATTEMPTS = 5;
  private static final ReadWriteLock SHUTDOWN_LOCK = new ReentrantReadWriteLock();

  static {
    Runtime.getRuntime().addShutdownHook(new Thread(SHUTDOWN_LOCK.writeLock()::lock));
  }

  private final Set<Path> preparedDirectories = ConcurrentHashMap.newKeySet();

  /** Writes {@code content} to {@code file}, creating its directory if necessary. */
  public void writeFile(Path file, byte[] content) throws IOException {
    boolean exists = Files.exists(file);
    if (exists && !Files.isRegularFile(file)) {
      // A pipe or device cannot be replaced, and for a directory this call throws the appropriate
      // error.
      Files.write(file, content);
      return;
    }
    Path directory = file.toAbsolutePath().resolveSibling("");
    prepareDirectory(directory);
    // Replacing a file forces a slow flush on some file systems, so identical content is not
    // rewritten.
    if (exists
        && hasContent(file, content)
        && file.toFile().setLastModified(System.currentTimeMillis())) {
      return;
    }
    SHUTDOWN_LOCK.readLock().lock();
    try {
      replaceFile(exists && Files.isSymbolicLink(file) ? file.toRealPath() : file, content);
    } catch (IOException e) {
      throw new IOException("cannot write " + file + ": " + describeCause(e), e);
    } finally {
      SHUTDOWN_LOCK.readLock().unlock();
    }
  }

  /** Returns the cause of {@code error} without the name of the temporary file. */
  private static @Nullable String describeCause(IOException error) {
    return switch (error) {
      case AccessDeniedException _ -> "permission denied";
      case FileSystemException fileSystemError -> fileSystemError.getReason();
      default -> error.getMessage();
    };
  }

  /** Returns whether {@code file} is a readable regular file that equals {@code content}. */
  public static boolean hasContent(Path file, byte[] content) {
    try {
      return Files.isRegularFile(file)
          && Files.size(file) == content.length
          && Arrays.equals(content, ByteSource.of(file).read());
    } catch (IOException unreadable) {
      return false;
    }
  }

  private static void replaceFile(Path file, byte[] content) throws IOException {
    for (int attempt = 1; ; attempt++) {
      String unique = Long.toHexString(ThreadLocalRandom.current().nextLong() ^ System.nanoTime());
      Path partial = file.resolveSibling(PARTIAL_PREFIX + unique + PARTIAL_SUFFIX);
      try {
        Files.write(partial, content, StandardOpenOption.CREATE_NEW);
        Files.move(partial, file, StandardCopyOption.ATOMIC_MOVE);
        return;
      } catch (NoSuchFileException deletedByAnotherProcess) {
        if (attempt == MAX_ATTEMPTS) {
          throw deletedByAnotherProcess;
        }
      } catch (IOException e) {
        Files.deleteIfExists(partial);
        throw e;
      }
    }
  }

  private void prepareDirectory(Path directory) throws IOException {
    if (preparedDirectories.contains(directory)) {
      return;
    }
    synchronized (this) {
      if (!preparedDirectories.contains(directory)) {
        if (Files.isDirectory(directory)) {
          deleteStaleFiles(directory);
        } else {
          Files.createDirectories(directory);
        }
        preparedDirectories.add(directory);
      }
    }
  }

  /**
   * Uses java.io, which does not throw: a temporary file that cannot be deleted is not an error.
   */
  private static void deleteStaleFiles(Path directory) {
    for (String name : Objects.requireNonNullElse(directory.toFile().list(), new String[0])) {
      if (name.startsWith(PARTIAL_PREFIX) && name.endsWith(PARTIAL_SUFFIX)) {
        new File(directory.toFile(), name).delete();
      }
    }
  }
}
