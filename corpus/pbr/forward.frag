#version 460
// Metal-roughness shading from a list of lights and a prefiltered environment.
#extension GL_GOOGLE_include_directive : require
#include "../include/camera.glsl"
#include "../include/brdf.glsl"
layout(constant_id = 0) const bool ALPHA_TEST = true;
layout(set = 0, binding = 1) uniform Lights { uint lightCount; Light lights[64]; };
layout(set = 0, binding = 2) uniform samplerCube irradiance;
layout(set = 0, binding = 3) uniform samplerCube radiance;
layout(set = 0, binding = 4) uniform sampler2D splitSum;
layout(set = 2, binding = 0) uniform sampler2D maps[4];
layout(push_constant) uniform Material { vec4 tint; vec3 emission; float cutoff; } material;
layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
layout(location = 2) in vec4 tangent;
layout(location = 3) in vec2 uv;
layout(location = 0) out vec4 color;

void main() {
  vec4 base = texture(maps[0], uv) * material.tint;
  vec3 bump = texture(maps[1], uv).xyz * 2.0 - 1.0;
  vec3 packed = texture(maps[2], uv).rgb;
  vec3 sum = texture(maps[3], uv).rgb * material.emission;
  if (ALPHA_TEST && base.a < material.cutoff) discard;
  vec3 n = normalize(mat3(tangent.xyz, cross(normal, tangent.xyz) * tangent.w, normal) * bump);
  Surface s = Surface(position, gl_FrontFacing ? n : -n, base.rgb, packed.g, packed.b);
  vec3 v = normalize(camera.position - position);
  for (uint i = 0; i < lightCount; i++) sum += shade(s, v, lights[i]);
  vec2 terms = textureLod(splitSum, vec2(abs(dot(s.normal, v)), s.roughness), 0.0).xy;
  float level = s.roughness * float(textureQueryLevels(radiance) - 1);
  vec3 specular = textureLod(radiance, reflect(-v, s.normal), level).rgb;
  specular *= mix(vec3(0.04), s.albedo, s.metalness) * terms.x + terms.y;
  vec3 diffuse = textureLod(irradiance, s.normal, 0.0).rgb * s.albedo * (1.0 - s.metalness);
  color = vec4(sum + (diffuse + specular) * packed.r, base.a);
}
