package dev.kiln.tools.glsl;

import static org.lwjgl.system.MemoryUtil.NULL;
import static org.lwjgl.util.shaderc.Shaderc.shaderc_compiler_initialize;
import static org.lwjgl.util.shaderc.Shaderc.shaderc_compiler_release;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Path;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.stream.Collectors;
import org.lwjgl.system.Configuration;

/**
 * Compiles shader source to unoptimized SPIR-V. It is thread-safe. The first instance loads
 * shaderc, which is slow, so create one only when there is source to compile.
 */
public final class SourceCompiler implements TextCompiler {
  /**
   * glslang's recursion depth is proportional to the source length, and a native stack overflow
   * kills the process.
   */
  private static final long STACK_BYTES = 1L << 30;

  static {
    // LWJGL's default uses sun.misc.Unsafe, of which the JVM warns unless it is allowed.
    if (!"allow".equals(System.getProperty("sun.misc.unsafe.memory.access"))) {
      Configuration.MEMORY_BACKEND.set("ffm");
    }
  }

  private final ExecutorService threads =
      Executors.newCachedThreadPool(
          Thread.ofPlatform().name("shaderc").daemon().stackSize(STACK_BYTES).factory());
  private long compiler = shaderc_compiler_initialize();

  /** Compiles {@code file}. Throws {@link SourceException} if the source is invalid. */
  public byte[] compile(Path file, SourceOptions options) throws IOException {
    return compile(SourceFileReader.read(file), file.toString(), file.getFileSystem(), options);
  }

  @Override
  public byte[] compile(String text, String name, SourceOptions options) {
    return compile(text, name, FileSystems.getDefault(), options);
  }

  /**
   * Compiles {@code text}, whose quoted includes are next to {@code name} in {@code fileSystem}.
   */
  public byte[] compile(String text, String name, FileSystem fileSystem, SourceOptions options) {
    if (compiler == NULL) {
      throw new IllegalStateException("the source compiler is closed");
    }
    if (SourceFileReader.stripByteOrderMark(text).isBlank()) {
      throw new SourceException(name + ": error: the source is empty");
    }
    if (options.language() == Language.ASSEMBLY) {
      // The assembler ends a comment only at a line feed.
      String lines =
          SourceFileReader.stripByteOrderMark(text)
              .lines()
              .collect(Collectors.joining("\n", "", "\n"));
      return SpirvAssembler.assemble(lines, name, options.environment());
    }
    try {
      return CompletableFuture.supplyAsync(
              () -> runGlslang(text, name, fileSystem, options), threads)
          .join();
    } catch (CompletionException e) {
      throw e.getCause() instanceof RuntimeException cause ? cause : e;
    }
  }

  private byte[] runGlslang(
      String text, String name, FileSystem fileSystem, SourceOptions options) {
    if (options.language() == Language.OPENGL_PROGRAM) {
      try (OpenGlCompiler openGl = new OpenGlCompiler(name, options)) {
        return GlslShader.encodeModules(openGl.compileProgram(GlslShader.decodeProgram(text)));
      }
    }
    String original = SourceFileReader.stripByteOrderMark(text);
    if (options.language() == Language.GLSL) {
      return new VulkanGlslCompiler(compiler, name, fileSystem, options).compileSource(original);
    }
    try (ShadercCompilation shaderc = new ShadercCompilation(compiler, name, fileSystem, options);
        Arena arena = Arena.ofConfined()) {
      String code =
          shaderc.preprocess(
              new ForcedIncludes(options.forcedIncludes().size(), 0, 1).insertDirectives(original));
      return new HlslCompiler(name, options, arena)
          .compileSource(code, shaderc.listTexts(original));
    }
  }

  @Override
  public void close() {
    threads.close();
    if (compiler != NULL) {
      shaderc_compiler_release(compiler);
      compiler = NULL;
    }
  }
}
