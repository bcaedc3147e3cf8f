package dev.kiln.tools.io;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.URI;
import java.nio.channels.FileChannel;
import java.nio.channels.SeekableByteChannel;
import java.nio.file.AccessDeniedException;
import java.nio.file.AccessMode;
import java.nio.file.CopyOption;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.DirectoryNotEmptyException;
import java.nio.file.DirectoryStream;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.FileStore;
import java.nio.file.FileSystem;
import java.nio.file.FileSystemException;
import java.nio.file.FileSystems;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.NotDirectoryException;
import java.nio.file.NotLinkException;
import java.nio.file.OpenOption;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.FileAttribute;
import java.nio.file.attribute.FileAttributeView;
import java.nio.file.spi.FileSystemProvider;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Forwards the operations of {@link WorkingDirectoryFileSystem} to the default provider. */
final class WorkingDirectoryProvider extends FileSystemProvider {
  private static final FileSystemProvider DEFAULT = FileSystems.getDefault().provider();

  interface FileFunction<T> {
    T apply(Path absolutePath) throws IOException;
  }

  private interface FileAction {
    void accept(Path absolutePath) throws IOException;
  }

  /** Applies {@code function} to the absolute path. An exception names {@code path} as given. */
  static <T> T accessFile(Path path, FileFunction<T> function) throws IOException {
    Path absolute = resolvePath(path);
    try {
      return function.apply(absolute);
    } catch (FileSystemException e) {
      throw renameFile(e, absolute.toString(), path.toString());
    }
  }

  private static void runOnFile(Path path, FileAction action) throws IOException {
    accessFile(
        path,
        file -> {
          action.accept(file);
          return file;
        });
  }

  private static Path resolvePath(Path path) {
    return path
            instanceof WorkingDirectoryPath(WorkingDirectoryFileSystem fileSystem, Path delegate)
        ? fileSystem.resolveForAccess(delegate)
        : path;
  }

  private static FileSystemException renameFile(
      FileSystemException error, String absolute, String name) {
    if (absolute.equals(name)
        || (!absolute.equals(error.getFile()) && !absolute.equals(error.getOtherFile()))) {
      return error;
    }
    String file = absolute.equals(error.getFile()) ? name : error.getFile();
    String other = absolute.equals(error.getOtherFile()) ? name : error.getOtherFile();
    String reason = error.getReason();
    return switch (error) {
      case NoSuchFileException _ -> new NoSuchFileException(file, other, reason);
      case AccessDeniedException _ -> new AccessDeniedException(file, other, reason);
      case FileAlreadyExistsException _ -> new FileAlreadyExistsException(file, other, reason);
      case NotLinkException _ -> new NotLinkException(file, other, reason);
      case NotDirectoryException _ -> new NotDirectoryException(file);
      case DirectoryNotEmptyException _ -> new DirectoryNotEmptyException(file);
      default -> new FileSystemException(file, other, reason);
    };
  }

  @Override
  public String getScheme() {
    return "kiln-working-directory";
  }

  @Override
  public FileSystem newFileSystem(URI uri, Map<String, ?> environment) {
    throw new UnsupportedOperationException("URIs are not supported: " + uri);
  }

  @Override
  public FileSystem getFileSystem(URI uri) {
    throw new UnsupportedOperationException("URIs are not supported: " + uri);
  }

  @Override
  public Path getPath(URI uri) {
    throw new UnsupportedOperationException("URIs are not supported: " + uri);
  }

  @Override
  public InputStream newInputStream(Path path, OpenOption... options) throws IOException {
    return accessFile(path, file -> DEFAULT.newInputStream(file, options));
  }

  @Override
  public OutputStream newOutputStream(Path path, OpenOption... options) throws IOException {
    return accessFile(path, file -> DEFAULT.newOutputStream(file, options));
  }

  @Override
  public FileChannel newFileChannel(
      Path path, Set<? extends OpenOption> options, FileAttribute<?>... attributes)
      throws IOException {
    return accessFile(path, file -> DEFAULT.newFileChannel(file, options, attributes));
  }

  @Override
  public SeekableByteChannel newByteChannel(
      Path path, Set<? extends OpenOption> options, FileAttribute<?>... attributes)
      throws IOException {
    return accessFile(path, file -> DEFAULT.newByteChannel(file, options, attributes));
  }

  @Override
  public void createDirectory(Path path, FileAttribute<?>... attributes) throws IOException {
    runOnFile(path, file -> DEFAULT.createDirectory(file, attributes));
  }

  @Override
  public void delete(Path path) throws IOException {
    runOnFile(path, file -> DEFAULT.delete(file));
  }

  @Override
  public boolean isHidden(Path path) throws IOException {
    return accessFile(path, file -> DEFAULT.isHidden(file));
  }

  @Override
  public FileStore getFileStore(Path path) throws IOException {
    return accessFile(path, file -> DEFAULT.getFileStore(file));
  }

  @Override
  public void checkAccess(Path path, AccessMode... modes) throws IOException {
    runOnFile(path, file -> DEFAULT.checkAccess(file, modes));
  }

  @Override
  public <A extends BasicFileAttributes> A readAttributes(
      Path path, Class<A> type, LinkOption... options) throws IOException {
    return accessFile(path, file -> DEFAULT.readAttributes(file, type, options));
  }

  @Override
  public <A extends BasicFileAttributes> A readAttributesIfExists(
      Path path, Class<A> type, LinkOption... options) throws IOException {
    return accessFile(path, file -> DEFAULT.readAttributesIfExists(file, type, options));
  }

  @Override
  public Map<String, Object> readAttributes(Path path, String names, LinkOption... options)
      throws IOException {
    return accessFile(path, file -> DEFAULT.readAttributes(file, names, options));
  }

  @Override
  public void setAttribute(Path path, String name, Object value, LinkOption... options)
      throws IOException {
    runOnFile(path, file -> DEFAULT.setAttribute(file, name, value, options));
  }

  @Override
  public Path readSymbolicLink(Path link) throws IOException {
    return link.getFileSystem().getPath(accessFile(link, DEFAULT::readSymbolicLink).toString());
  }

  @Override
  public boolean exists(Path path, LinkOption... options) {
    return DEFAULT.exists(resolvePath(path), options);
  }

  @Override
  public void copy(Path source, Path target, CopyOption... options) throws IOException {
    runOnFile(source, from -> runOnFile(target, to -> DEFAULT.copy(from, to, options)));
  }

  @Override
  public void move(Path source, Path target, CopyOption... options) throws IOException {
    runOnFile(source, from -> runOnFile(target, to -> DEFAULT.move(from, to, options)));
  }

  @Override
  public boolean isSameFile(Path first, Path second) throws IOException {
    return accessFile(first, file -> accessFile(second, other -> DEFAULT.isSameFile(file, other)));
  }

  @Override
  public <V extends FileAttributeView> @Nullable V getFileAttributeView(
      Path path, Class<V> type, LinkOption... options) {
    return DEFAULT.getFileAttributeView(resolvePath(path), type, options);
  }

  @Override
  public DirectoryStream<Path> newDirectoryStream(
      Path directory, DirectoryStream.Filter<? super Path> filter) throws IOException {
    List<Path> entries = new ArrayList<>();
    try (DirectoryStream<Path> stream =
        accessFile(directory, file -> DEFAULT.newDirectoryStream(file, _ -> true))) {
      for (Path absolute : stream) {
        Path entry = directory.resolve(absolute.getFileName());
        if (filter.accept(entry)) {
          entries.add(entry);
        }
      }
    } catch (DirectoryIteratorException e) {
      throw e.getCause();
    }
    return new DirectoryStream<>() {
      @Override
      public Iterator<Path> iterator() {
        return entries.iterator();
      }

      @Override
      public void close() {}
    };
  }
}
