#version 460
#extension GL_EXT_fragment_shader_barycentric : require
layout(location = 0) pervertexEXT in vec4 corners[3];
layout(location = 1) in float value;
layout(location = 0) out vec4 color;

void main() {
  color = vec4(gl_BaryCoordEXT.xy, corners[0].x + 2 * corners[1].y + 4 * corners[2].w, value);
}
