package dev.kiln.tools.glsl;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * One shader object of an OpenGL program. A stage may have several. A {@link TextCompiler} receives
 * a program as one text in {@link Language#OPENGL_PROGRAM}, and returns its modules as one array.
 *
 * @param firstLine the line of {@code fileName} at which {@code text} starts
 */
public record GlslShader(
    SourceStage stage, String fileName, int firstLine, String text, Map<String, String> macros) {
  /** No source or file name contains this character. */
  private static final String SEPARATOR = "\0";

  /**
   * Returns the SPIR-V of each stage of {@code shaders}, in pipeline order and OpenGL's dialect.
   */
  public static List<byte[]> compileProgram(
      TextCompiler compiler, List<GlslShader> shaders, String name, SourceOptions options) {
    String text =
        shaders.stream()
            .flatMap(GlslShader::encodeFields)
            .map(field -> field.replace(SEPARATOR, SourceFileReader.REPLACEMENT_CHARACTER))
            .collect(Collectors.joining(SEPARATOR));
    ByteBuffer result =
        ByteBuffer.wrap(
            compiler.compile(text, name, options.withLanguage(Language.OPENGL_PROGRAM)));
    List<byte[]> modules = new ArrayList<>();
    while (result.hasRemaining()) {
      modules.add(new byte[result.getInt()]);
      result.get(modules.getLast());
    }
    return modules;
  }

  /** Returns the stages of {@code shaders} in pipeline order. */
  public static List<SourceStage> listStages(List<GlslShader> shaders) {
    return shaders.stream().map(GlslShader::stage).distinct().sorted().toList();
  }

  private Stream<String> encodeFields() {
    return Stream.concat(
        Stream.of(stage.name(), fileName, "" + firstLine, text, "" + macros.size()),
        macros.entrySet().stream().flatMap(macro -> Stream.of(macro.getKey(), macro.getValue())));
  }

  static List<GlslShader> decodeProgram(String text) {
    Iterator<String> fields = List.of(text.split(SEPARATOR, -1)).iterator();
    List<GlslShader> shaders = new ArrayList<>();
    while (fields.hasNext()) {
      Map<String, String> macros = new HashMap<>();
      shaders.add(
          new GlslShader(
              SourceStage.valueOf(fields.next()),
              fields.next(),
              Integer.parseInt(fields.next()),
              fields.next(),
              macros));
      for (int remaining = Integer.parseInt(fields.next()); remaining > 0; remaining--) {
        macros.put(fields.next(), fields.next());
      }
    }
    return shaders;
  }

  static byte[] encodeModules(List<byte[]> modules) {
    ByteBuffer result =
        ByteBuffer.allocate(modules.stream().mapToInt(m -> Integer.BYTES + m.length).sum());
    modules.forEach(module -> result.putInt(module.length).put(module));
    return result.array();
  }
}
