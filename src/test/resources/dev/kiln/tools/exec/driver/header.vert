#version 460
#extension GL_ARB_shader_viewport_layer_array : require
layout(location = 0) in vec4 value;
out float gl_ClipDistance[2];
void main() {
  gl_Position = value;
  gl_PointSize = value.x;
  gl_Layer = int(value.y);
  gl_ViewportIndex = int(value.z);
  gl_ClipDistance[0] = -value.x;
  gl_ClipDistance[1] = -value.y;
}
