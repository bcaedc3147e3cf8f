#version 460
// Depth and its square for a variance shadow map, from alpha-tested casters.
layout(binding = 0) uniform sampler2D opacity;
layout(push_constant) uniform Source { vec3 light; float range; };
layout(location = 0) in vec3 position;
layout(location = 1) in vec2 uv;
layout(location = 0) out vec2 moments;

void main() {
  float depth = distance(position, light) / range;
  vec2 slope = vec2(dFdx(depth), dFdy(depth));
  if (texture(opacity, uv).a < 0.5) discard;
  moments = vec2(depth, depth * depth + 0.25 * dot(slope, slope));
  gl_FragDepth = depth;
}
