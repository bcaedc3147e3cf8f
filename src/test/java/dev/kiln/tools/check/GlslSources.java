package dev.kiln.tools.check;

/** GLSL for the tests of this package. */
final class GlslSources {
  private GlslSources() {}

  /** Returns a compute shader of 24 invocations whose body is {@code statements}. */
  static String createComputeShader(String statements) {
    return """
    #extension GL_KHR_shader_subgroup_shuffle : require
    layout(local_size_x = 24) in;
    layout(binding = 0) readonly buffer In { float x[64]; uint n[64]; };
    layout(binding = 1) buffer Out { float y[64]; uint m[64]; };
    shared uint board[24];
    void main() { uint i = gl_LocalInvocationIndex;
    """
        + statements
        + "}";
  }
}
