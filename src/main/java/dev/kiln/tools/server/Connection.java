package dev.kiln.tools.server;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.kiln.tools.io.ByteSource;
import dev.kiln.tools.io.Cancellation;
import dev.kiln.tools.io.StandardStreams;
import java.io.BufferedInputStream;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.apache.commons.io.IOUtils;

/**
 * The server's end of one client's FIFOs, {@code ID.request} and {@code ID.response}.
 *
 * <p>The client creates and opens both, and writes {@code ID} to the connect FIFO. The server opens
 * and unlinks them, and sends an empty record; from then on, each side detects the other's exit as
 * the end of a FIFO. The client sends a {@link Request}. The server sends NUL-terminated records,
 * whose first character is their type:
 *
 * <ul>
 *   <li>{@code iN}: copy at most N bytes of standard input to {@code ID.input}, then send one byte.
 *   <li>{@code pTEXT}: print progress immediately.
 *   <li>{@code tDTEXT}: TEXT is output for the file descriptor D.
 *   <li>{@code fDPATH}: the content of PATH is output for the file descriptor D.
 *   <li>{@code xSTATUS}: write the output and exit.
 * </ul>
 *
 * <p>If the response ends without a status, the client has written no output, and runs the command
 * in its own JVM.
 */
final class Connection implements StandardStreams, AutoCloseable {
  /** Bash reads a FIFO one byte per system call, so running cat is faster for longer output. */
  private static final int MAX_INLINE_BYTES = 1024;

  private final Path filePrefix;
  private final InputStream requests;
  private final OutputStream responses;
  private final OutputRecorder output = new OutputRecorder();
  private final Cancellation cancellation = new Cancellation();
  private final CompletableFuture<Boolean> inputCopied = new CompletableFuture<>();
  private final List<Path> temporaryFiles = new ArrayList<>();
  private boolean isTerminal;

  /** {@code filePrefix} is the server directory followed by the client's identifier. */
  Connection(Path filePrefix) throws IOException {
    this.filePrefix = filePrefix;
    Path requestFifo = getFile("request");
    Path responseFifo = getFile("response");
    // Opening one end of a FIFO would block if the client has exited.
    try (FileChannel _ = ServerDirectory.openFifo(requestFifo);
        FileChannel _ = ServerDirectory.openFifo(responseFifo)) {
      requests = new BufferedInputStream(new FileInputStream(requestFifo.toFile()));
      responses = Files.newOutputStream(responseFifo, StandardOpenOption.WRITE);
    }
  }

  Cancellation cancellation() {
    return cancellation;
  }

  OutputRecorder output() {
    return output;
  }

  Request receiveRequest() throws IOException {
    Files.delete(getFile("request"));
    Files.delete(getFile("response"));
    sendRecord("");
    Request request = Request.read(requests);
    isTerminal = request.isTerminal();
    return request;
  }

  /** Blocks until the client disconnects, and then cancels its command. */
  void awaitDisconnect() throws IOException {
    try {
      while (requests.read() >= 0) {
        inputCopied.complete(true);
      }
    } finally {
      cancellation.cancel();
      inputCopied.complete(false);
    }
  }

  void sendResult(int status) throws IOException {
    for (OutputRecorder.Chunk chunk : output.listChunks()) {
      byte[] content = chunk.content().toByteArray();
      if (isShortAsciiText(content)) {
        sendRecord("t" + chunk.descriptor() + new String(content, US_ASCII));
      } else {
        Path file = addTemporaryFile("output" + temporaryFiles.size());
        Files.write(file, content);
        sendRecord("f" + chunk.descriptor() + file);
      }
    }
    sendRecord("x" + status);
  }

  private static boolean isShortAsciiText(byte[] content) {
    return content.length <= MAX_INLINE_BYTES
        && IntStream.range(0, content.length).allMatch(index -> content[index] > 0);
  }

  void closeResponse() {
    IOUtils.closeQuietly(responses);
  }

  @Override
  public byte[] readInput() {
    Path file = addTemporaryFile("input");
    try {
      sendRecord("i" + (ByteSource.MAX_BYTES + 1));
      if (inputCopied.join()) {
        return Files.readAllBytes(file);
      }
    } catch (IOException e) {
      System.err.println("cannot read the client's standard input: " + e);
    }
    cancellation.cancel();
    throw new CancellationException("the client's standard input is unavailable");
  }

  @Override
  public void writeOutput(byte[] content) {
    output.appendBytes(OutputRecorder.STANDARD_OUTPUT, content, 0, content.length);
  }

  @Override
  public boolean isTerminal() {
    return isTerminal;
  }

  @Override
  public void printProgress(String text) {
    try {
      sendRecord("p" + text);
    } catch (IOException clientHasExited) {
      cancellation.cancel();
    }
  }

  private synchronized void sendRecord(String text) throws IOException {
    responses.write((text + '\0').getBytes(UTF_8));
  }

  private Path addTemporaryFile(String extension) {
    temporaryFiles.add(getFile(extension));
    return temporaryFiles.getLast();
  }

  private Path getFile(String extension) {
    return filePrefix.resolveSibling(filePrefix.getFileName() + "." + extension);
  }

  @Override
  public void close() throws IOException {
    closeResponse();
    requests.close();
    for (Path file : temporaryFiles) {
      Files.deleteIfExists(file);
    }
  }
}
