#version 460
#extension GL_EXT_mesh_shader : require
layout(location = 0) flat in vec4 color;
layout(location = 3) perprimitiveEXT in vec2 first;
layout(location = 6) perprimitiveEXT in vec2 second;
layout(location = 0) out vec4 result;

void main() {
  result = vec4(first, second.y, color.y);
}
