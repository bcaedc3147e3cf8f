#version 460
// Blends with the last frame, clamped to the colours around the pixel.
layout(binding = 0) uniform sampler2D current;
layout(binding = 1) uniform sampler2D history;
layout(binding = 2) uniform sampler2D motionAndDepth;
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;
const mat3 TO_YCOCG = mat3(0.25, 0.5, -0.25, 0.5, 0.0, 0.5, 0.25, -0.5, -0.25);
const mat3 TO_RGB = mat3(1, 1, 1, 1, 0, -1, -1, 1, -1);

void main() {
  ivec2 pixel = ivec2(gl_FragCoord.xy), last = textureSize(current, 0) - 1;
  vec3 mean = vec3(0.0), squares = vec3(0.0), nearest = vec3(0.0, 0.0, 2.0);
  for (int i = 0; i < 9; i++) {
    ivec2 at = clamp(pixel + ivec2(i % 3, i / 3) - 1, ivec2(0), last);
    vec3 c = TO_YCOCG * texelFetch(current, at, 0).rgb, m = texelFetch(motionAndDepth, at, 0).xyz;
    mean += c / 9.0;
    squares += c * c / 9.0;
    if (m.z < nearest.z) nearest = m;
  }
  vec3 spread = 1.25 * sqrt(max(squares - mean * mean, 0.0));
  vec2 before = uv - nearest.xy;
  vec3 old = TO_RGB * clamp(TO_YCOCG * texture(history, before).rgb, mean - spread, mean + spread);
  float trust = before == clamp(before, 0.0, 1.0) ? 0.9 : 0.0;
  color = vec4(mix(texelFetch(current, pixel, 0).rgb, old, trust), 1.0);
}
