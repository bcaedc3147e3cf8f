#version 460
layout(location = 0) in vec2 value;
layout(location = 0) out vec4 color;
void main() {
  vec2 offset = vec2(int(gl_FragCoord.x) % 4, -2) / 16.0;
  color = vec4(interpolateAtOffset(value, vec2(0.25, -0.125)), interpolateAtOffset(value, offset));
}
