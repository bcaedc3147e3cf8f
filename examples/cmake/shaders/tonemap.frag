#version 450
#include <exposure.glsl>

layout(binding = 0) uniform sampler2D scene;
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;

void main() {
  vec3 radiance = texture(scene, uv).rgb * EXPOSURE;
  color = vec4(pow(radiance / (1.0 + radiance), vec3(1.0 / GAMMA)), 1.0);
}
