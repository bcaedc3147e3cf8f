package dev.kiln.tools.io;

import java.nio.file.FileStore;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Path;
import java.nio.file.PathMatcher;
import java.nio.file.WatchService;
import java.nio.file.attribute.UserPrincipalLookupService;
import java.nio.file.spi.FileSystemProvider;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;

/**
 * A view of the default file system with its own working directory. A relative path stays relative
 * in its string form and in exceptions, so messages equal those of a process in that directory.
 */
public final class WorkingDirectoryFileSystem extends FileSystem {
  private static final FileSystem DEFAULT = FileSystems.getDefault();
  private static final FileSystemProvider PROVIDER = new WorkingDirectoryProvider();

  private final Path workingDirectory;
  private final Consumer<Path> accessCheck;

  /** {@code workingDirectory} is an absolute path of the default file system. */
  public WorkingDirectoryFileSystem(Path workingDirectory) {
    this(workingDirectory, _ -> {});
  }

  /** {@code accessCheck} receives the absolute path of each file before access, and may throw. */
  public WorkingDirectoryFileSystem(Path workingDirectory, Consumer<Path> accessCheck) {
    this.workingDirectory = workingDirectory;
    this.accessCheck = accessCheck;
  }

  Path resolveAbsolute(Path defaultPath) {
    return workingDirectory.resolve(defaultPath);
  }

  Path resolveForAccess(Path defaultPath) {
    Path absolute = resolveAbsolute(defaultPath);
    accessCheck.accept(absolute);
    return absolute;
  }

  Path wrapPath(Path defaultPath) {
    return new WorkingDirectoryPath(this, defaultPath);
  }

  @Override
  public Path getPath(String first, String... more) {
    return wrapPath(DEFAULT.getPath(first, more));
  }

  @Override
  public FileSystemProvider provider() {
    return PROVIDER;
  }

  @Override
  public void close() {
    throw new UnsupportedOperationException("a view of the default file system cannot be closed");
  }

  @Override
  public boolean isOpen() {
    return true;
  }

  @Override
  public boolean isReadOnly() {
    return false;
  }

  @Override
  public Iterable<Path> getRootDirectories() {
    return List.of(wrapPath(workingDirectory.getRoot()));
  }

  @Override
  public String getSeparator() {
    return DEFAULT.getSeparator();
  }

  @Override
  public Iterable<FileStore> getFileStores() {
    return DEFAULT.getFileStores();
  }

  @Override
  public Set<String> supportedFileAttributeViews() {
    return DEFAULT.supportedFileAttributeViews();
  }

  @Override
  public UserPrincipalLookupService getUserPrincipalLookupService() {
    return DEFAULT.getUserPrincipalLookupService();
  }

  @Override
  public PathMatcher getPathMatcher(String syntaxAndPattern) {
    return DEFAULT.getPathMatcher(syntaxAndPattern);
  }

  @Override
  public WatchService newWatchService() {
    throw new UnsupportedOperationException("watch services are not supported");
  }
}
