package dev.kiln.tools.piglit;

import dev.kiln.opengl.BufferBlock;
import dev.kiln.opengl.GlslType.Numeric;
import dev.kiln.opengl.OpenGlProgram;
import dev.kiln.opengl.Uniform;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** The commands that compare a program's reflection with the expected values. */
final class ProgramQueries {
  private final TestProgram program;
  private final UniformCommands uniforms;

  ProgramQueries(TestProgram program, UniformCommands uniforms) {
    this.uniforms = uniforms;
    this.program = program;
  }

  void addCommands(CommandTable table) {
    table.add(
        "active uniform",
        arguments -> {
          String name = arguments.nextWord();
          Map<String, Function<Uniform, Object>> properties =
              Map.of(
                  "GL_UNIFORM_TYPE", uniform -> getTypeName(uniform.type()),
                  "GL_UNIFORM_SIZE", uniform -> Math.max(uniform.arrayLength(), 1),
                  "GL_UNIFORM_OFFSET", uniform -> uniform.location() < 0 ? uniform.offset() : -1,
                  "GL_UNIFORM_ARRAY_STRIDE",
                      uniform -> uniform.location() < 0 ? uniform.arrayStride() : -1,
                  "GL_UNIFORM_MATRIX_STRIDE",
                      uniform -> uniform.location() < 0 ? uniform.matrixStride() : -1,
                  "GL_UNIFORM_IS_ROW_MAJOR",
                      uniform -> uniform.isRowMajor() && uniform.type().columns() > 1 ? 1 : 0);
          return parseQuery(arguments, properties, () -> findUniform(name));
        });
    table.add(
        "verify program_query",
        arguments -> {
          Map<String, Function<OpenGlProgram, Object>> properties =
              Map.of(
                  "GL_ACTIVE_UNIFORMS", ProgramQueries::countUniforms,
                  "GL_ACTIVE_UNIFORM_BLOCKS", linked -> listBlocks(linked, false).count(),
                  "GL_ACTIVE_ATTRIBUTES", linked -> linked.attributes().size());
          return parseQuery(arguments, properties, this::getProgram);
        });
    addBlockQuery(table, "GL_UNIFORM_BLOCK", false);
    addBlockQuery(table, "GL_SHADER_STORAGE_BLOCK", true);
  }

  private void addBlockQuery(CommandTable table, String kind, boolean isStorage) {
    table.add(
        "verify program_interface_query " + kind,
        arguments -> {
          String name = arguments.nextWord();
          int bindingPoint = uniforms.getSelectedBindingPoint();
          Map<String, Function<BufferBlock, Object>> properties =
              Map.of(
                  "GL_BUFFER_BINDING", BufferBlock::bindingPoint,
                  "GL_BUFFER_DATA_SIZE", BufferBlock::size,
                  "GL_NUM_ACTIVE_VARIABLES", block -> block.members().size());
          return parseQuery(
              arguments,
              properties,
              () ->
                  listBlocks(getProgram(), isStorage)
                      .filter(block ->
                          bindingPoint < 0
                              ? block.name().equals(name)
                              : block.bindingPoint() == bindingPoint)
                      .findFirst()
                      .orElseThrow(() ->
                          new ShaderTestException("the program has no block '" + name + "'")));
        });
  }

  /** Parses the name of one of {@code properties}, and its expected value. */
  private static <T> Runnable parseQuery(
      Arguments arguments, Map<String, Function<T, Object>> properties, Supplier<T> resource) {
    Function<T, Object> property = arguments.nextChoice("query", properties);
    String expected = arguments.nextWord();
    return () -> {
      String actual = property.apply(resource.get()).toString();
      if (!actual.equals(expected)) {
        throw new ShaderTestException("the query returns " + actual + ", expected " + expected);
      }
    };
  }

  private OpenGlProgram getProgram() {
    return program.getVariant().program();
  }

  private Uniform findUniform(String name) {
    return listUniforms(getProgram())
        .filter(uniform ->
            name.equals(uniform.arrayLength() == 0 ? uniform.name() : uniform.name() + "[0]"))
        .findFirst()
        .orElseThrow(() -> new ShaderTestException("the program has no uniform '" + name + "'"));
  }

  private static long countUniforms(OpenGlProgram program) {
    return listUniforms(program).filter(uniform -> !uniform.name().startsWith("gl_Kiln")).count()
        + program.opaqueUniforms().size()
        + program.atomicCounters().size();
  }

  /** The elements of an array of blocks share their members. */
  private static Stream<Uniform> listUniforms(OpenGlProgram program) {
    return Stream.concat(
        program.uniforms().stream(),
        listBlocks(program, false)
            .filter(block -> block.element() == 0)
            .flatMap(block -> block.members().stream()));
  }

  private static Stream<BufferBlock> listBlocks(OpenGlProgram program, boolean isStorage) {
    return program.blocks().stream().filter(block -> block.isStorage() == isStorage);
  }

  /** Returns OpenGL's name of {@code type}, such as {@code GL_FLOAT_MAT2x3}. */
  private static String getTypeName(Numeric type) {
    String scalar = type.scalar().name().replace("UINT", "UNSIGNED_INT");
    String shape =
        type.columns() > 1
            ? "_MAT" + type.columns() + (type.rows() == type.columns() ? "" : "x" + type.rows())
            : type.rows() > 1 ? "_VEC" + type.rows() : "";
    return "GL_" + scalar + shape + (scalar.endsWith("64") ? "_ARB" : "");
  }
}
