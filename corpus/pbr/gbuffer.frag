#version 460
// Writes a G-buffer from bindless materials.
#extension GL_EXT_nonuniform_qualifier : require
#extension GL_GOOGLE_include_directive : require
#include "../include/common.glsl"
struct Material { vec4 tint; uint albedo, normal, roughMetal; float bumpiness; };
layout(set = 1, binding = 0) readonly buffer Materials { Material materials[]; };
layout(set = 1, binding = 1) uniform sampler anisotropic;
layout(set = 1, binding = 2) uniform texture2D textures[];
layout(location = 0) in vec3 normal;
layout(location = 1) in vec4 tangent;
layout(location = 2) in vec2 uv;
layout(location = 3) in vec4 clipNow;
layout(location = 4) in vec4 clipBefore;
layout(location = 5) flat in uint materialIndex;
layout(location = 0) out vec4 albedo;
layout(location = 1) out vec4 surface;
layout(location = 2) out vec2 motion;

vec4 fetch(uint index) {
  return texture(nonuniformEXT(sampler2D(textures[index], anisotropic)), uv);
}

void main() {
  Material m = materials[materialIndex];
  vec2 slope = (fetch(m.normal).xy * 2.0 - 1.0) * m.bumpiness;
  vec3 bump = vec3(slope, sqrt(max(1.0 - dot(slope, slope), 0.0)));
  vec3 n = normalize(mat3(tangent.xyz, cross(normal, tangent.xyz) * tangent.w, normal) * bump);
  vec2 roughMetal = fetch(m.roughMetal).gb;
  // Widen highlights where the normal changes quickly, or they flicker.
  float variance = dot(dFdx(n), dFdx(n)) + dot(dFdy(n), dFdy(n));
  roughMetal.x = sqrt(roughMetal.x * roughMetal.x + min(variance * 0.5, 0.2));
  albedo = fetch(m.albedo) * m.tint;
  surface = vec4(encodeNormal(n), roughMetal);
  motion = (clipNow.xy / clipNow.w - clipBefore.xy / clipBefore.w) * 0.5;
}
