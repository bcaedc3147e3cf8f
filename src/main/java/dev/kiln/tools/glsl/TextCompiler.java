package dev.kiln.tools.glsl;

/** Compiles shader text to SPIR-V, in this process or another. */
public interface TextCompiler extends AutoCloseable {
  /**
   * Compiles {@code text}. {@code name} is the file name for messages and for resolving quoted
   * includes. Throws {@link SourceException} if the source is invalid.
   */
  byte[] compile(String text, String name, SourceOptions options);

  @Override
  void close();
}
