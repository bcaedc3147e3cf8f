#version 460
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x = 32) in;
layout(binding = 0) buffer Halves { float16_t halves[]; };
layout(binding = 1) buffer Words { uvec4 words[]; };
layout(constant_id = 0) const uint N = 16;
shared float sums[256];
#define C(T) coopmat<T, gl_ScopeSubgroup, 8, N, gl_MatrixUseAccumulator>

void main() {
  coopmat<float16_t, gl_ScopeSubgroup, 8, 16, gl_MatrixUseA> a;
  coopmat<float16_t, gl_ScopeSubgroup, 16, N, gl_MatrixUseB> b;
  C(float) c[2] = {C(float)(0), C(float)(1)};
  coopMatLoad(a, halves, 0, 16, gl_CooperativeMatrixLayoutRowMajor);
  coopMatLoad(b, words, 8, words[0].x, gl_CooperativeMatrixLayoutColumnMajor);
  for (int i = 0; i < c[0].length(); i++) {
    c[i & 1] = coopMatMulAdd(a, b, c[0] * 2.0 - c[1]);
    c[0][i] += 1.0;
  }
  coopMatStore(c[1], sums, 0, 16, gl_CooperativeMatrixLayoutRowMajor);
  coopMatStore(C(float16_t)(-c[0]), halves, 0, 16, gl_CooperativeMatrixLayoutColumnMajor);
}
