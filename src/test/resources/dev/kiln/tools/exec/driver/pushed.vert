#version 460
layout(push_constant) uniform Pushed { vec4 scale; vec4 shift; };
layout(location = 0) in vec4 position;
void main() {
  gl_Position = position * scale + shift;
}
