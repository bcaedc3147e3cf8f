#version 460
// Four cascades, each filtered over 3x3 taps and faded into the next.
layout(binding = 0) uniform Cascades { mat4 fromWorld[4]; vec4 ends; float bias; };
layout(binding = 1) uniform sampler2DArrayShadow depths;
layout(location = 0) in vec3 position;
layout(location = 1) in float viewDepth;
layout(location = 0) out float lit;

float filtered(int cascade) {
  vec3 p = (fromWorld[cascade] * vec4(position, 1.0)).xyz;
  vec2 texel = 1.0 / vec2(textureSize(depths, 0).xy);
  float sum = 0.0;
  for (int y = -1; y <= 1; y++) {
    for (int x = -1; x <= 1; x++) sum += texture(depths, vec4(p.xy + vec2(x, y) * texel, cascade, p.z - bias));
  }
  return sum / 9.0;
}

void main() {
  int cascade = int(dot(step(ends.xyz, vec3(viewDepth)), vec3(1.0)));
  lit = filtered(cascade);
  float fade = clamp((viewDepth / ends[cascade] - 0.9) * 10.0, 0.0, 1.0);
  if (fade > 0.0) lit = mix(lit, cascade < 3 ? filtered(cascade + 1) : 1.0, fade);
}
