#version 460
#extension GL_EXT_shader_explicit_arithmetic_types : require
// No register region is legal for a direct move from a half float to a byte.
layout(local_size_x = 19) in;
layout(binding = 0) readonly buffer Words { uint words[]; };
layout(binding = 1) buffer Results { uint results[]; };
void main() {
  uint id = gl_LocalInvocationIndex;
  float16_t h = float16_t(words[id] % 100u);
  results[id] = uint(uint8_t(h) + uint8_t(int8_t(-h) >> 1));
}
