package dev.kiln.amber;

import dev.kiln.tools.glsl.Language;
import dev.kiln.tools.glsl.RegisterShift;
import dev.kiln.tools.glsl.SourceOptions;
import dev.kiln.tools.glsl.SourceStage;
import dev.kiln.tools.glsl.TargetEnvironment;
import java.io.ByteArrayOutputStream;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A shader of a script before compilation.
 *
 * @param stage null for a module with entry points of several stages
 * @param spirv produces the SPIR-V module for an entry point
 */
record ShaderSource(String name, @Nullable SourceStage stage, Translation spirv) {
  private static final String PASS_THROUGH =
      """
      #version 450
      layout(location = 0) in vec4 position;
      void main() {
        gl_Position = position;
      }
      """;
  private static final Pattern HEX_BYTE = Pattern.compile("(0[xX])?\\p{XDigit}{1,2}");

  /** Called when a step first needs the shader, because it may have to load the source compiler. */
  interface Translation {
    byte[] compileModule(Script script, String entryPoint);
  }

  static ShaderSource ofPassThrough(String name) {
    return ofText(name, SourceStage.VERTEX, Language.GLSL, null, PASS_THROUGH);
  }

  static ShaderSource ofText(
      String name,
      @Nullable SourceStage stage,
      Language language,
      @Nullable TargetEnvironment environment,
      String text) {
    return new ShaderSource(
        name,
        stage,
        (script, entryPoint) -> {
          SourceOptions options =
              SourceOptions.of(language)
                  .withStage(stage)
                  // Amber compiles HLSL with DXC, so scripts bind resources by register number.
                  .withRegisterShifts(RegisterShift.ALL_ZERO)
                  .withEntry(entryPoint)
                  .withEnvironment(
                      environment != null ? environment : script.getDefaultEnvironment());
          return script.compileSource(text, name, options);
        });
  }

  static ShaderSource ofBinary(String name, @Nullable SourceStage stage, byte[] module) {
    return new ShaderSource(name, stage, (_, _) -> module);
  }

  /** Parses whitespace-separated hexadecimal bytes, such as {@code 0x03 0x02}. */
  static ShaderSource ofHex(String name, @Nullable SourceStage stage, String text) {
    var tokens = new Tokenizer(text);
    var module = new ByteArrayOutputStream();
    while (tokens.skipBlankLines()) {
      if (!HEX_BYTE.matcher(tokens.peek()).matches()) {
        throw tokens.createSyntaxError("a hexadecimal byte in " + name);
      }
      module.write(Integer.parseInt(tokens.next("a byte").replaceFirst("^0[xX]", ""), 16));
    }
    return ofBinary(name, stage, module.toByteArray());
  }
}
