package dev.kiln.testing;

import dev.kiln.CompileOptions;
import dev.kiln.CompiledShader;
import dev.kiln.Compiler;
import dev.kiln.tools.glsl.Language;
import dev.kiln.tools.glsl.SourceCompiler;
import dev.kiln.tools.glsl.SourceOptions;
import dev.kiln.tools.glsl.SourceStage;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Compiles the shaders of tests, each with a new compiler. */
public final class TestShaders {
  private TestShaders() {}

  /** Compiles {@code source} as GLSL 4.60, for the stage that has the file {@code extension}. */
  public static byte[] compileGlsl(String extension, String source) {
    return compileVersionedGlsl(extension, "#version 460\n" + source);
  }

  /** The same as {@link #compileGlsl}, for a {@code source} that has a {@code #version}. */
  public static byte[] compileVersionedGlsl(String extension, String source) {
    SourceStage stage = SourceStage.ofExtension(extension).orElseThrow();
    try (var compiler = new SourceCompiler()) {
      return compiler.compile(
          source, "test." + extension, SourceOptions.of(Language.GLSL).withStage(stage));
    }
  }

  public static CompiledShader compileSpirv(byte[] spirv, CompileOptions options) {
    try (var compiler = new Compiler()) {
      return compiler.compile(spirv, options);
    }
  }

  /** Concatenates the texts that {@code generator} returns for each index below {@code count}. */
  public static String repeatText(int count, IntFunction<String> generator) {
    return IntStream.range(0, count).mapToObj(generator).collect(Collectors.joining());
  }
}
