#version 460
layout(location = 0) in vec2 perspective;
layout(location = 1) noperspective in float linear;
layout(location = 2) flat in float constant;
layout(location = 0) out vec4 color;
void main() {
  color = vec4(perspective, linear, constant);
}
