package dev.kiln.tools.shaderc;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.kiln.tools.glsl.SourceCompiler;
import dev.kiln.tools.glsl.SourceException;
import dev.kiln.tools.io.ErrorMessages;
import dev.kiln.tools.io.WorkingDirectoryFileSystem;
import dev.kiln.tools.shaderc.IpcMessage.Kind;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;

/**
 * The shaderc process, which exits when its standard input closes. It responds on standard error,
 * because glslang prints to standard output.
 */
final class ShadercServer {
  private final SourceCompiler compiler = new SourceCompiler();
  private final Map<String, FileSystem> archives = new HashMap<>();

  private ShadercServer() {}

  public static void main(String[] arguments) throws IOException {
    try {
      new ShadercServer()
          .serveRequests(new BufferedReader(new InputStreamReader(System.in, US_ASCII)));
    } catch (LinkageError e) {
      System.err.println(e);
    } finally {
      Runtime.getRuntime().halt(0);
    }
  }

  private void serveRequests(BufferedReader requests) throws IOException {
    Executor threads = Executors.newCachedThreadPool();
    sendMessage(new IpcMessage(0, Kind.READY, List.of()));
    for (String line = requests.readLine(); line != null; line = requests.readLine()) {
      IpcMessage.parse(line)
          .ifPresent(request -> threads.execute(() -> sendMessage(handleRequest(request))));
    }
  }

  private IpcMessage handleRequest(IpcMessage request) {
    long requestId = request.requestId();
    try {
      List<String> fields = request.decodeFields();
      FileSystem disk =
          fields.getFirst().isEmpty()
              ? FileSystems.getDefault()
              : new WorkingDirectoryFileSystem(Path.of(fields.getFirst()));
      return new IpcMessage(
          requestId,
          Kind.MODULE,
          List.of(
              compileSource(
                  SourceCompileRequest.decodeFields(fields.subList(1, fields.size()), disk),
                  disk)));
    } catch (SourceException e) {
      return IpcMessage.ofText(
          requestId, Kind.DIAGNOSTICS, List.of(ErrorMessages.describeException(e)));
    } catch (IOException | RuntimeException e) {
      return IpcMessage.ofText(requestId, Kind.ERROR, List.of(ErrorMessages.describeException(e)));
    }
  }

  private byte[] compileSource(SourceCompileRequest source, FileSystem disk) throws IOException {
    String text = source.text();
    return text != null
        ? compiler.compile(text, source.file(), disk, source.options())
        : compiler.compile(
            getFileSystem(source.archive(), disk).getPath(source.file()), source.options());
  }

  private synchronized FileSystem getFileSystem(String archive, FileSystem disk)
      throws IOException {
    FileSystem fileSystem = archive.isEmpty() ? disk : archives.get(archive);
    if (fileSystem == null) {
      fileSystem = FileSystems.newFileSystem(disk.getPath(archive));
      archives.put(archive, fileSystem);
    }
    return fileSystem;
  }

  private static void sendMessage(IpcMessage message) {
    System.err.writeBytes(message.encodeLine().getBytes(US_ASCII));
    System.err.flush();
  }
}
