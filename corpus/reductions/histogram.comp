#version 460
// A histogram of log luminance, for automatic exposure.
#extension GL_GOOGLE_include_directive : require
#include "../include/common.glsl"
layout(local_size_x = 16, local_size_y = 16) in;
layout(binding = 0, rgba16f) readonly uniform image2D scene;
layout(binding = 1) buffer Histogram { uint bins[256]; };
layout(push_constant) uniform Range { float darkest, stops; };
shared uint local[256];

void main() {
  local[gl_LocalInvocationIndex] = 0;
  barrier();
  ivec2 pixel = ivec2(gl_GlobalInvocationID.xy);
  if (all(lessThan(pixel, imageSize(scene)))) {
    float y = luminance(imageLoad(scene, pixel).rgb);
    atomicAdd(local[y < 1e-4 ? 0 : uint(clamp((log2(y) - darkest) / stops, 0.0, 1.0) * 254.0 + 1.0)], 1);
  }
  barrier();
  if (local[gl_LocalInvocationIndex] != 0) atomicAdd(bins[gl_LocalInvocationIndex], local[gl_LocalInvocationIndex]);
}
