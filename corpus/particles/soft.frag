#version 460
// An animated sprite that fades near geometry, for weighted order-independent blending.
#extension GL_GOOGLE_include_directive : require
#include "../include/camera.glsl"
layout(set = 1, binding = 1) uniform sampler2DArray frames;
layout(set = 1, binding = 2) uniform sampler2D depth;
layout(location = 0) in vec3 uvAndFrame;
layout(location = 1) in vec4 tint;
layout(location = 0) out vec4 accumulated;
layout(location = 1) out float coverage;

float linear(float z) { return camera.near * camera.far / (camera.far - z * (camera.far - camera.near)); }

void main() {
  vec3 at = vec3(uvAndFrame.xy, floor(uvAndFrame.z));
  vec4 c = tint * mix(texture(frames, at), texture(frames, at + vec3(0, 0, 1)), fract(uvAndFrame.z));
  float z = linear(gl_FragCoord.z);
  coverage = c.a * clamp(linear(texelFetch(depth, ivec2(gl_FragCoord.xy), 0).r) - z, 0.0, 1.0);
  accumulated = vec4(c.rgb, 1.0) * coverage * clamp(100.0 / (1.0 + z * z), 0.01, 100.0);
}
