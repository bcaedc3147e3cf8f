#version 460
// Halves an image through a tent filter that damps single bright texels.
#extension GL_GOOGLE_include_directive : require
#include "../include/common.glsl"
layout(binding = 0) uniform sampler2D source;
layout(push_constant) uniform Pass { vec2 texel; float threshold; };
layout(location = 0) in vec2 uv;
layout(location = 0) out vec3 color;

void main() {
  vec4 sum = vec4(0.0);
  for (int y = -1; y <= 1; y++) {
    for (int x = -1; x <= 1; x++) {
      vec3 tap = texture(source, uv + vec2(x, y) * texel * 2.0).rgb;
      sum += vec4(tap, 1.0) * float((2 - abs(x)) * (2 - abs(y))) / (1.0 + luminance(tap));
    }
  }
  color = sum.rgb / sum.a;
  color *= max(luminance(color) - threshold, 0.0) / max(luminance(color), 1e-4);
}
