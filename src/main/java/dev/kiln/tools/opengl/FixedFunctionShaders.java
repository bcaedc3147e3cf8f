package dev.kiln.tools.opengl;

import dev.kiln.tools.glsl.GlslShader;
import dev.kiln.tools.glsl.SourceStage;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * Shaders that stand for OpenGL's fixed functions in their initial state: no lighting or texturing.
 */
public final class FixedFunctionShaders {
  public static final int TEXTURE_COORDINATE_COUNT = 8;

  private FixedFunctionShaders() {}

  /** Returns a vertex shader that writes what {@code consumers} may read. */
  static GlslShader createVertexShader(List<GlslShader> consumers) {
    String text = consumers.stream().map(GlslShader::text).collect(Collectors.joining());
    StringBuilder code = new StringBuilder("gl_Position = ftransform();");
    if (text.contains("Color")) {
      code.append("gl_FrontColor = gl_Color; gl_FrontSecondaryColor = gl_SecondaryColor;");
    }
    if (text.contains("gl_FogFragCoord")) {
      code.append("gl_FogFragCoord = abs((gl_ModelViewMatrix * gl_Vertex).z);");
    }
    IntStream.range(0, text.contains("gl_TexCoord") ? TEXTURE_COORDINATE_COUNT : 0)
        .forEach(i -> code.append("gl_TexCoord[%d] = gl_MultiTexCoord%<d;".formatted(i)));
    return createShader(SourceStage.VERTEX, code.toString());
  }

  static GlslShader createFragmentShader() {
    return createShader(SourceStage.FRAGMENT, "gl_FragColor = gl_Color;");
  }

  private static GlslShader createShader(SourceStage stage, String code) {
    return new GlslShader(stage, "fixed function", 1, "void main() {" + code + "}\n", Map.of());
  }
}
