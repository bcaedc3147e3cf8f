#version 460
layout(location = 0) in float value;
layout(location = 0) out vec4 color;
void main() {
  if (int(gl_FragCoord.x) % 3 == 0) {
    discard;
  }
  color = vec4(value);
}
