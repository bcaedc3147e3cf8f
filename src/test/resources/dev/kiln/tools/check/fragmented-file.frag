#version 460
#extension GL_EXT_shader_explicit_arithmetic_types : require
// At SIMD32 on Xe-LP there are enough free registers for the next value, but they are not contiguous.
layout(push_constant) uniform Pushed { uint pushed[32]; };
layout(binding = 0) uniform Table { uvec4 table[64]; };
layout(binding = 1) readonly buffer Words { uint words[]; };
uint id;
layout(location = 0) flat in uint given[3];
layout(location = 3) in vec2 uv;
layout(location = 0) out uvec4 first;
layout(location = 2) out vec4 shade;
struct Result { uint v0; uint16_t v1; int v2; uint v3; float v4; float sum32; double v5; double sum64; uint u6; double v7; uint16_t a0; };
layout(binding = 3) buffer Results { Result results[]; };
bool v0 = bool(1);
uint16_t v1 = uint16_t(1);
int v2 = int(1);
uint v3 = uint(1);
float v4 = float(1);
double v5 = double(1);
uint u6 = uint(1);
double v7 = double(1);
uint16_t a0[6];
void main() {
  id = uint(uint(gl_FragCoord.x) + 8u * uint(gl_FragCoord.y)); first = uvec4(0); shade = vec4(1);
  v0 = ((given[(id + 190u) % 3u] & 2u) != 0u);
  v1 = uint16_t(given[(id + 156u) % 3u]);
  v2 = int(table[(id + 83u) & 63u].x);
  v3 = uint(table[(id + 165u) & 63u].w);
  v4 = (float(int(pushed[14] % 61u) - 30) * float(0.25));
  v5 = (double(int(table[(id + 140u) & 63u].y % 61u) - 30) * double(0.25));
  u6 = uint(words[(1u) & 255u]);
  v7 = (double(int(pushed[5] % 61u) - 30) * double(0.25));
  for (uint i = 0u; i < 6u; i++) a0[i] = uint16_t((i * 3u + id) & 7u);
  if (((v4 >= float(1.25)) || ((uint(0x819de97du) & 1u) == 0u))) {
  } else {
    v3 += (-uint(v0));
  }
  results[id].v1 = uint16_t(v1);
  results[id].v2 = int(v2);
  results[id].v3 = uint(v3);
  results[id].v4 = float(v4);
  results[id].v5 = double(v5);
  results[id].u6 = uint(u6);
  results[id].v7 = double(v7);
  results[id].a0 = uint16_t(a0[id % 6u]);
}
