#version 460
// Resolves multisampled colour, weighted so that bright samples keep edges smooth.
#extension GL_GOOGLE_include_directive : require
#include "../include/common.glsl"
layout(binding = 0) uniform sampler2DMS scene;
layout(location = 0) out vec4 color;

void main() {
  vec4 sum = vec4(0.0);
  for (int i = 0; i < textureSamples(scene); i++) {
    vec3 c = texelFetch(scene, ivec2(gl_FragCoord.xy), i).rgb;
    sum += vec4(c, 1.0) / (1.0 + luminance(c));
  }
  color = sum / sum.a;
}
