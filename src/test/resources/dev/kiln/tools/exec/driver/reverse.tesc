#version 460
layout(vertices = 3) out;
void main() {
  gl_out[gl_InvocationID].gl_Position = gl_in[2 - gl_InvocationID].gl_Position + float(gl_PrimitiveID);
  gl_TessLevelOuter = float[](1.0, 2.0, 3.0, 4.0);
  gl_TessLevelInner = float[](5.0, 6.0);
}
