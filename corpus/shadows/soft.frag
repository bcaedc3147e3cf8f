#version 460
// Finds the blockers' mean depth, then filters as widely as their penumbra.
layout(binding = 0) uniform sampler2D depths;
layout(binding = 1) uniform sampler2DShadow comparisons;
layout(push_constant) uniform Source { float radius; };
layout(location = 0) in vec4 lightClip;
layout(location = 0) out float lit;

vec2 spiral(int i, int count, float turn) {
  float angle = float(i) * 2.39996 + turn;
  return sqrt((float(i) + 0.5) / float(count)) * vec2(cos(angle), sin(angle));
}

void main() {
  vec3 p = lightClip.xyz / lightClip.w;
  float turn = 6.28318 * fract(dot(gl_FragCoord.xy, vec2(0.75488, 0.56984)));
  vec2 blockers = vec2(0.0);
  for (int i = 0; i < 8; i++) {
    vec4 four = textureGather(depths, p.xy + spiral(i, 8, turn) * radius);
    vec4 nearer = vec4(lessThan(four, p.zzzz));
    blockers += vec2(dot(four, nearer), dot(nearer, nearer));
  }
  lit = 1.0;
  if (blockers.y == 0.0) return;
  float mean = blockers.x / blockers.y, penumbra = radius * (p.z - mean) / mean, sum = 0.0;
  for (int i = 0; i < 24; i++) sum += textureLod(comparisons, vec3(p.xy + spiral(i, 24, turn) * penumbra, p.z), 0.0);
  lit = sum / 24.0;
}
