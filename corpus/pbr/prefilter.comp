#version 460
// Convolves an environment with the GGX lobe, by importance sampling.
#extension GL_GOOGLE_include_directive : require
#include "../include/brdf.glsl"
#include "../include/common.glsl"
layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0) uniform samplerCube environment;
layout(binding = 1, rgba16f) writeonly uniform imageCube filtered;
layout(push_constant) uniform Pass { mat3 face; float alpha; uint samples; int layer; };

void main() {
  vec2 p = (vec2(gl_GlobalInvocationID.xy) + 0.5) / vec2(imageSize(filtered)) * 2.0 - 1.0;
  vec3 n = normalize(face * vec3(p, 1.0));
  mat3 frame = frameAround(n);
  float size = float(textureSize(environment, 0).x), texelAngle = 4.0 * PI / (6.0 * size * size);
  vec4 sum = vec4(0.0);
  for (uint i = 0; i < samples; i++) {
    float phi = 2.0 * PI * float(i) / float(samples), u = float(bitfieldReverse(i)) * exp2(-32.0);
    float cosine = sqrt((1.0 - u) / (1.0 + (alpha * alpha - 1.0) * u));
    vec3 l = reflect(-n, frame * vec3(vec2(cos(phi), sin(phi)) * sqrt(1.0 - cosine * cosine), cosine));
    if (dot(n, l) <= 0.0) continue;
    float level = 0.5 * log2(4.0 / (float(samples) * ggx(cosine, alpha) * texelAngle));
    sum += vec4(textureLod(environment, l, level).rgb, 1.0) * dot(n, l);
  }
  imageStore(filtered, ivec3(gl_GlobalInvocationID.xy, layer), sum / max(sum.w, 1e-4));
}
