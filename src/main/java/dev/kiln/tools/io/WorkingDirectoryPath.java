package dev.kiln.tools.io;

import java.io.File;
import java.io.IOException;
import java.net.URI;
import java.nio.file.FileSystem;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.ProviderMismatchException;
import java.nio.file.WatchEvent;
import java.nio.file.WatchKey;
import java.nio.file.WatchService;
import org.jspecify.annotations.Nullable;

/**
 * A path of a {@link WorkingDirectoryFileSystem}.
 *
 * @param delegate the path of the default file system that has the same string form
 */
record WorkingDirectoryPath(WorkingDirectoryFileSystem fileSystem, Path delegate) implements Path {
  private static Path unwrapPath(Path path) {
    return path instanceof WorkingDirectoryPath wrapper ? wrapper.delegate : path;
  }

  private @Nullable Path wrapNullable(@Nullable Path path) {
    return path == null ? null : fileSystem.wrapPath(path);
  }

  @Override
  public FileSystem getFileSystem() {
    return fileSystem;
  }

  @Override
  public boolean isAbsolute() {
    return delegate.isAbsolute();
  }

  @Override
  public @Nullable Path getRoot() {
    return wrapNullable(delegate.getRoot());
  }

  @Override
  public @Nullable Path getFileName() {
    return wrapNullable(delegate.getFileName());
  }

  @Override
  public @Nullable Path getParent() {
    return wrapNullable(delegate.getParent());
  }

  @Override
  public int getNameCount() {
    return delegate.getNameCount();
  }

  @Override
  public Path getName(int index) {
    return fileSystem.wrapPath(delegate.getName(index));
  }

  @Override
  public Path subpath(int beginIndex, int endIndex) {
    return fileSystem.wrapPath(delegate.subpath(beginIndex, endIndex));
  }

  @Override
  public boolean startsWith(Path other) {
    return delegate.startsWith(unwrapPath(other));
  }

  @Override
  public boolean endsWith(Path other) {
    return delegate.endsWith(unwrapPath(other));
  }

  @Override
  public Path normalize() {
    return fileSystem.wrapPath(delegate.normalize());
  }

  @Override
  public Path resolve(Path other) {
    return fileSystem.wrapPath(delegate.resolve(unwrapPath(other)));
  }

  @Override
  public Path resolveSibling(Path other) {
    return fileSystem.wrapPath(delegate.resolveSibling(unwrapPath(other)));
  }

  @Override
  public Path relativize(Path other) {
    return fileSystem.wrapPath(delegate.relativize(unwrapPath(other)));
  }

  @Override
  public URI toUri() {
    return fileSystem.resolveAbsolute(delegate).toUri();
  }

  @Override
  public Path toAbsolutePath() {
    return fileSystem.wrapPath(fileSystem.resolveAbsolute(delegate));
  }

  @Override
  public Path toRealPath(LinkOption... options) throws IOException {
    Path realPath = WorkingDirectoryProvider.accessFile(this, file -> file.toRealPath(options));
    return fileSystem.wrapPath(fileSystem.resolveForAccess(realPath));
  }

  @Override
  public File toFile() {
    return fileSystem.resolveForAccess(delegate).toFile();
  }

  @Override
  public WatchKey register(
      WatchService watcher, WatchEvent.Kind<?>[] events, WatchEvent.Modifier... modifiers) {
    throw new ProviderMismatchException("watch services are not supported");
  }

  @Override
  public int compareTo(Path other) {
    return delegate.compareTo(unwrapPath(other));
  }

  @Override
  public String toString() {
    return delegate.toString();
  }
}
