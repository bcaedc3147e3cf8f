#version 460
layout(location = 0) in vec4 value;
layout(location = 0) out vec4 first;
layout(location = 1) out vec4 second;
layout(location = 2) out vec4 third;
void main() {
  first = value;
  second = value.wzyx;
  third = -value;
}
