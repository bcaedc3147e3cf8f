package dev.kiln.tools.batch;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.kiln.CompileOptions;
import dev.kiln.Compiler;
import dev.kiln.StageSource;
import dev.kiln.tools.io.AtomicFileWriter;
import dev.kiln.tools.io.ByteSource;
import dev.kiln.tools.io.Digest;
import dev.kiln.tools.io.ErrorMessages;
import java.io.IOException;
import java.lang.foreign.ValueLayout;
import java.net.URISyntaxException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A disk cache of ELF files keyed by module, options, target and Kiln build, and of modules keyed
 * by source. An entry is a checksum followed by the content; a corrupt entry is a miss. Threads and
 * processes may share a cache.
 */
public final class Cache {
  private static final String FORMAT = "v1";

  private static @Nullable String processBuildDigest;

  private final Path directory;
  private final String buildDigest;
  private final AtomicFileWriter files = new AtomicFileWriter();
  private final AtomicReference<@Nullable String> writeError = new AtomicReference<>();

  public Cache(Path directory) throws IOException {
    this.directory = directory.resolve(FORMAT);
    buildDigest = getBuildDigest();
  }

  /** Reads the jars once for all commands of a server. */
  private static synchronized String getBuildDigest() throws IOException {
    if (processBuildDigest == null) {
      // The tools jar determines a source's SPIR-V, and the library jar determines the ELF file.
      processBuildDigest = computeCodeDigest(Compiler.class) + computeCodeDigest(Cache.class);
    }
    return processBuildDigest;
  }

  /**
   * Returns the SPIR-V of {@code source}. It is cached because shaderc takes several times longer
   * than Kiln.
   */
  byte[] loadModule(Input source, SpirvLoader loader) throws IOException {
    Optional<String> identity = loader.computeIdentity(source);
    if (identity.isEmpty()) {
      return loader.loadSpirv(source);
    }
    String key = Digest.of(buildDigest + identity.get());
    Optional<byte[]> stored = findEntry(key);
    if (stored.isPresent()) {
      return stored.get();
    }
    byte[] module = loader.loadSpirv(source);
    // If the file changed during compilation, storing the module would associate it with a stale
    // key.
    if (loader.recomputeIdentity(source).equals(identity)) {
      storeEntry(key, module);
    }
    return module;
  }

  /** Returns the cache key of an ELF file. */
  String computeKey(String moduleDigest, CompileOptions options) {
    // An entry from a compile without validation must not satisfy a request for validation.
    String validation = options.isValidationEnabled() ? " validated" : "";
    return Digest.of(buildDigest + moduleDigest + options.fingerprint() + validation);
  }

  /** Returns the cache key of each of the linked {@code stages}, which depends on all of them. */
  List<String> computeLinkKeys(List<StageSource> stages) {
    String pipelineKey =
        stages.stream()
            .map(stage ->
                computeKey(
                    Digest.of(stage.spirv().toArray(ValueLayout.JAVA_BYTE)), stage.options()))
            .collect(Collectors.joining());
    return IntStream.range(0, stages.size())
        .mapToObj(index -> Digest.of(pipelineKey + index))
        .toList();
  }

  Optional<byte[]> findEntry(String key) {
    try {
      byte[] entry = ByteSource.of(getEntryPath(key)).read();
      int split = Math.min(entry.length, Digest.LENGTH);
      byte[] content = Arrays.copyOfRange(entry, split, entry.length);
      return Arrays.equals(Arrays.copyOf(entry, split), computeChecksum(key, content))
          ? Optional.of(content)
          : Optional.empty();
    } catch (IOException missing) {
      return Optional.empty();
    }
  }

  /**
   * A write failure affects only performance, so it is recorded for a warning instead of thrown.
   */
  void storeEntry(String key, byte[] content) {
    ByteBuffer entry = ByteBuffer.allocate(Digest.LENGTH + content.length);
    try {
      files.writeFile(
          getEntryPath(key), entry.put(computeChecksum(key, content)).put(content).array());
    } catch (IOException e) {
      writeError.compareAndSet(null, ErrorMessages.describeException(e));
    }
  }

  /** Returns the message of the first failed write, if any. */
  public Optional<String> getWriteError() {
    return Optional.ofNullable(writeError.get());
  }

  private Path getEntryPath(String key) {
    return directory.resolve(key.substring(0, 2)).resolve(key.substring(2));
  }

  /** The checksum includes {@code key}, so that an entry under the wrong name is rejected. */
  private static byte[] computeChecksum(String key, byte[] content) {
    return Digest.of(key + Digest.of(content)).getBytes(UTF_8);
  }

  /** Returns a digest of the jar or class directory that {@code type} was loaded from. */
  private static String computeCodeDigest(Class<?> type) throws IOException {
    try (Stream<Path> all =
        Files.walk(Path.of(type.getProtectionDomain().getCodeSource().getLocation().toURI()))) {
      StringBuilder digests = new StringBuilder();
      for (Path file : all.filter(Files::isRegularFile).sorted().toList()) {
        digests.append(Digest.of(Files.readAllBytes(file)));
      }
      return Digest.of(digests.toString());
    } catch (URISyntaxException e) {
      throw new IOException(
          "cannot locate the jar of " + type + ", which is part of the cache key", e);
    }
  }
}
