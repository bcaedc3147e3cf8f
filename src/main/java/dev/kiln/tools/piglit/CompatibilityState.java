package dev.kiln.tools.piglit;

import dev.kiln.opengl.GlslType.Numeric;
import dev.kiln.opengl.GlslType.Scalar;
import dev.kiln.opengl.InterfaceVariable;
import dev.kiln.opengl.OpenGlProgram;
import dev.kiln.opengl.Uniform;
import dev.kiln.tools.exec.graphics.VertexAttribute;
import dev.kiln.tools.opengl.FixedFunctionShaders;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * The fixed-function state that shaders read as built-in uniforms and attributes. No command
 * changes the model-view and texture matrices, so they are the identity.
 */
final class CompatibilityState {
  static final int CLIP_PLANE_COUNT = 8;

  private static final int LIGHT_COUNT = 8;
  private static final float[] ZERO_VECTOR = {0, 0, 0, 0};
  private static final float[] ORIGIN = {0, 0, 0, 1};
  private static final float[] WHITE = {1, 1, 1, 1};
  private static final Map<String, String> LIGHT_MEMBERS =
      Map.of(
          "GL_POSITION", "position",
          "GL_AMBIENT", "ambient",
          "GL_DIFFUSE", "diffuse",
          "GL_SPECULAR", "specular");

  private final Framebuffers framebuffers;

  /** The scalars of each uniform and attribute by name, with a subscript for an array element. */
  private final Map<String, float[]> values = new HashMap<>();

  CompatibilityState(Framebuffers framebuffers) {
    this.framebuffers = framebuffers;
    values.put("gl_Color", WHITE);
    values.put("gl_Normal", new float[] {0, 0, 1, 1});
    values.put("gl_DepthRange.near", ZERO_VECTOR);
    values.put("gl_DepthRange.far", WHITE);
    values.put("gl_DepthRange.diff", WHITE);
    values.put("gl_NormalScale", WHITE);
    for (int index = 0; index < LIGHT_COUNT; index++) {
      String light = "gl_LightSource[" + index + "].";
      values.put(light + "ambient", ORIGIN);
      values.put(light + "diffuse", index == 0 ? WHITE : ORIGIN);
      values.put(light + "specular", index == 0 ? WHITE : ORIGIN);
      values.put(light + "position", new float[] {0, 0, 1, 0});
      values.put(light + "halfVector", new float[] {0, 0, 1, 1});
      values.put(light + "spotDirection", new float[] {0, 0, -1});
      values.put(light + "spotExponent", ZERO_VECTOR);
      values.put(light + "spotCutoff", new float[] {180});
      values.put(light + "spotCosCutoff", new float[] {-1});
      values.put(light + "constantAttenuation", WHITE);
      values.put(light + "linearAttenuation", ZERO_VECTOR);
      values.put(light + "quadraticAttenuation", ZERO_VECTOR);
    }
    setProjection(createIdentity(4));
  }

  void addCommands(CommandTable table) {
    table.add("color", arguments -> parseVector("gl_Color", arguments));
    table.add(
        "texcoord",
        arguments ->
            parseVector(
                "gl_MultiTexCoord"
                    + arguments.nextCount(FixedFunctionShaders.TEXTURE_COORDINATE_COUNT - 1),
                arguments));
    table.add(
        "clip plane",
        arguments ->
            parseVector(
                "gl_ClipPlane[" + arguments.nextCount(CLIP_PLANE_COUNT - 1) + "]", arguments));
    table.add(
        "light",
        arguments -> {
          int light = arguments.nextCount(LIGHT_COUNT - 1);
          String member = arguments.nextChoice("light parameter", LIGHT_MEMBERS);
          arguments.acceptWord("float");
          return parseVector("gl_LightSource[" + light + "]." + member, arguments);
        });
    table.add(
        "ortho",
        arguments -> {
          if (!arguments.hasNext()) {
            return () -> setOrtho(0, framebuffers.getDrawWidth(), 0, framebuffers.getDrawHeight());
          }
          float[] bounds = arguments.nextFloats(4);
          return () -> setOrtho(bounds[0], bounds[1], bounds[2], bounds[3]);
        });
    table.add(
        "frustum",
        arguments -> {
          float[] bounds = arguments.nextFloats(6);
          return () -> setFrustum(bounds[0], bounds[1], bounds[2], bounds[3], bounds[4], bounds[5]);
        });
  }

  /** Returns a mutable list with the current value of each attribute of {@code program}. */
  List<VertexAttribute> createCurrentAttributes(OpenGlProgram program) {
    List<VertexAttribute> attributes = new ArrayList<>();
    for (InterfaceVariable attribute : program.attributes()) {
      if (attribute.type().scalar() == Scalar.FLOAT) {
        attributes.add(
            VertexData.createFloatArray(
                attribute.slot(), 0, values.getOrDefault(attribute.name(), ORIGIN)));
      }
    }
    return attributes;
  }

  /** Writes the built-in uniforms that {@code program} uses to {@code uniforms}. */
  void writeUniforms(OpenGlProgram program, UniformStorage uniforms) {
    for (Uniform uniform : program.uniforms()) {
      String name = uniform.name();
      if (name.equals("gl_NumSamples")) {
        uniforms.setByName(
            name,
            0,
            new UniformValue(uniform.type(), new long[] {framebuffers.getDrawSampleCount()}));
      } else if (name.startsWith("gl_") && uniform.initializer().isEmpty()) {
        for (int element = 0; element < Math.max(uniform.arrayLength(), 1); element++) {
          String elementName = uniform.arrayLength() == 0 ? name : name + "[" + element + "]";
          Numeric type = uniform.type();
          float[] scalars =
              Arrays.copyOf(getValue(elementName, type), type.columns() * type.rows());
          uniforms.setByName(elementName, 0, UniformValue.ofFloats(type, scalars));
        }
      }
    }
  }

  private float[] getValue(String name, Numeric type) {
    float[] value = values.get(name);
    if (value != null) {
      return value;
    } else if (name.equals("gl_KilnFramebufferHeight")) {
      return new float[] {framebuffers.getDrawHeight()};
    } else if (name.startsWith("gl_ClipPlane")) {
      return ZERO_VECTOR;
    } else if (type.columns() > 1 && !name.contains("Projection")) {
      return createIdentity(type.columns());
    }
    throw ShaderTestException.ofUnsupported("the built-in uniform " + name);
  }

  private Runnable parseVector(String name, Arguments arguments) {
    float[] vector = arguments.nextFloats(4);
    return () -> values.put(name, vector);
  }

  private void setOrtho(float left, float right, float bottom, float top) {
    float[] matrix = createIdentity(4);
    matrix[0] = 2 / (right - left);
    matrix[5] = 2 / (top - bottom);
    matrix[10] = -1;
    matrix[12] = -(right + left) / (right - left);
    matrix[13] = -(top + bottom) / (top - bottom);
    setProjection(matrix);
  }

  private void setFrustum(float left, float right, float bottom, float top, float near, float far) {
    float[] matrix = new float[16];
    matrix[0] = 2 * near / (right - left);
    matrix[5] = 2 * near / (top - bottom);
    matrix[8] = (right + left) / (right - left);
    matrix[9] = (top + bottom) / (top - bottom);
    matrix[10] = -(far + near) / (far - near);
    matrix[11] = -1;
    matrix[14] = -2 * far * near / (far - near);
    setProjection(matrix);
  }

  private void setProjection(float[] matrix) {
    float[] transpose = new float[matrix.length];
    for (int i = 0; i < matrix.length; i++) {
      transpose[i] = matrix[i % 4 * 4 + i / 4];
    }
    for (String name : List.of("gl_ProjectionMatrix", "gl_ModelViewProjectionMatrix")) {
      values.put(name, matrix);
      values.put(name + "Transpose", transpose);
    }
  }

  private static float[] createIdentity(int size) {
    float[] matrix = new float[size * size];
    for (int i = 0; i < matrix.length; i += size + 1) {
      matrix[i] = 1;
    }
    return matrix;
  }
}
