#version 460
layout(location = 0) in vec4 value;
layout(location = 0, index = 0) out vec4 first;
layout(location = 0, index = 1) out vec4 second;
void main() {
  first = value;
  second = value.wzyx;
}
