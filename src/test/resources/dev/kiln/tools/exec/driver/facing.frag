#version 460
layout(location = 0) out ivec4 color;
void main() {
  color = ivec4(gl_FrontFacing, gl_Layer, gl_SampleMaskIn[0], gl_ViewportIndex);
}
