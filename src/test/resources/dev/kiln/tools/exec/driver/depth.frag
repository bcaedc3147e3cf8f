#version 460
#extension GL_ARB_shader_stencil_export : require
layout(location = 0) in vec4 value;
layout(location = 0) out vec4 color;
void main() {
  color = value;
  gl_FragDepth = value.x * 0.5;
  gl_FragStencilRefARB = int(gl_FragCoord.x);
}
