#version 460
// Lights a G-buffer with the lights of each pixel's cluster.
#extension GL_GOOGLE_include_directive : require
#include "../include/camera.glsl"
#include "../include/brdf.glsl"
#include "../include/common.glsl"
layout(set = 1, binding = 0, input_attachment_index = 0) uniform subpassInput albedo;
layout(set = 1, binding = 1, input_attachment_index = 1) uniform subpassInput surface;
layout(set = 1, binding = 2, input_attachment_index = 2) uniform subpassInput depth;
layout(set = 1, binding = 3) readonly buffer Lights { Light lights[]; };
layout(set = 1, binding = 4) readonly buffer Clusters { uvec4 masks[]; };
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;

void main() {
  vec4 packed = subpassLoad(surface);
  vec3 position = unproject(camera.inverseViewProjection, uv, subpassLoad(depth).r);
  Surface s = Surface(position, decodeNormal(packed.xy), subpassLoad(albedo).rgb, packed.z, packed.w);
  float slice = log2(distance(position, camera.position) / camera.near) / log2(camera.far / camera.near);
  uvec3 cell = uvec3(clamp(vec3(uv, slice), 0.0, 0.999) * vec3(16, 9, 24));
  uvec4 mask = masks[(cell.z * 9 + cell.y) * 16 + cell.x];
  vec3 v = normalize(camera.position - position), sum = s.albedo * 0.02;
  for (int word = 0; word < 4; word++) {
    for (uint bits = mask[word]; bits != 0; bits &= bits - 1) {
      sum += shade(s, v, lights[word * 32 + findLSB(bits)]);
    }
  }
  color = vec4(sum, 1.0);
}
