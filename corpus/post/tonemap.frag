#version 460
// Exposure, bloom, a vignette, a tone curve, colour grading and dither.
#extension GL_GOOGLE_include_directive : require
#include "../include/common.glsl"
layout(binding = 0) uniform sampler2D scene;
layout(binding = 1) uniform sampler2D bloom;
layout(binding = 2) uniform sampler3D grade;
layout(push_constant) uniform Look { float exposure, glow, vignette, white; int curve; uint frame; };
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;

void main() {
  vec3 c = mix(texture(scene, uv).rgb, texture(bloom, uv).rgb, glow) * exp2(exposure);
  c *= 1.0 - vignette * smoothstep(0.3, 0.8, length(uv - 0.5));
  switch (curve) {
    case 0: c /= 1.0 + luminance(c); break;
    case 1: c *= (1.0 + c / (white * white)) / (1.0 + c); break;
    case 2: c = 1.0 - exp(-c); break;
    default: break;
  }
  c = clamp(c, 0.0, 1.0);
  c = mix(1.055 * pow(c, vec3(1.0 / 2.4)) - 0.055, c * 12.92, lessThan(c, vec3(0.0031308)));
  uint seed = uint(gl_FragCoord.x) + 4096u * uint(gl_FragCoord.y) + scramble(frame);
  color = vec4(texture(grade, c * (31.0 / 32.0) + 0.5 / 32.0).rgb + (random(seed) - 0.5) / 255.0, 1.0);
}
