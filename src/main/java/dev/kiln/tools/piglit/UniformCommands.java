package dev.kiln.tools.piglit;

import dev.kiln.opengl.GlslType.Numeric;
import java.util.function.Consumer;
import java.util.function.IntConsumer;

/**
 * The {@code uniform} command, and the {@code block} commands that describe the target of the
 * following ones. SPIR-V need not have names, so they can give a member's binding and layout.
 */
final class UniformCommands {
  private static final int UNSET = -1;

  private final TestProgram program;
  private final boolean ignoresMissingUniforms;
  private int blockElement;
  private int blockBinding = UNSET;
  private int blockOffset;
  private int matrixStride;
  private boolean isRowMajor;

  UniformCommands(TestProgram program, boolean ignoresMissingUniforms) {
    this.program = program;
    this.ignoresMissingUniforms = ignoresMissingUniforms;
  }

  void addCommands(CommandTable table) {
    table.add("uniform", this::parseUniform);
    addBlockCommand(table, "ubo array index", value -> blockElement = value);
    addBlockCommand(table, "block array index", value -> blockElement = value);
    addBlockCommand(table, "block binding", value -> blockBinding = value);
    addBlockCommand(table, "block offset", value -> blockOffset = value);
    addBlockCommand(table, "block matrix stride", value -> matrixStride = value);
    addBlockCommand(table, "block row major", value -> isRowMajor = value != 0);
  }

  /** Returns the binding point that the lines parsed so far have selected, or -1. */
  int getSelectedBindingPoint() {
    return blockBinding;
  }

  /** These settings apply to the following lines, so they take effect when they are parsed. */
  private static void addBlockCommand(CommandTable table, String name, IntConsumer setter) {
    table.add(
        name,
        arguments -> {
          setter.accept(arguments.nextCount(Integer.MAX_VALUE));
          return () -> {};
        });
  }

  private Runnable parseUniform(Arguments arguments) {
    Numeric type = UniformValue.parseType(arguments.nextWord());
    String name = arguments.nextWord();
    UniformValue value = UniformValue.parseValue(type, arguments);
    Consumer<UniformStorage> update;
    if (Character.isDigit(name.charAt(0))) {
      int location = new Arguments(name).nextInt();
      update = uniforms -> uniforms.setByLocation(location, value);
    } else {
      int element = blockElement;
      Consumer<UniformStorage> fallback = createNamelessUpdate(name, value);
      update =
          uniforms -> {
            if (!uniforms.setByName(name, element, value)) {
              fallback.accept(uniforms);
            }
          };
    }
    return () -> program.updateUniforms(update);
  }

  private Consumer<UniformStorage> createNamelessUpdate(String name, UniformValue value) {
    if (blockBinding == UNSET) {
      return _ -> {
        if (!ignoresMissingUniforms) {
          throw new ShaderTestException("the program has no uniform '" + name + "'");
        }
      };
    }
    int bindingPoint = blockBinding + blockElement;
    int offset = blockOffset;
    int stride = matrixStride;
    boolean transposes = isRowMajor;
    return uniforms ->
        value.writeTo(uniforms.getBlockBuffer(bindingPoint), offset, stride, transposes);
  }
}
