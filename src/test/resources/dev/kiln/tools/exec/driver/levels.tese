#version 460
layout(triangles) in;
layout(location = 0) out vec4 levels;
void main() {
  gl_Position = vec4(gl_TessCoord, gl_PrimitiveID);
  levels = vec4(gl_TessLevelOuter[0], gl_TessLevelOuter[1], gl_TessLevelOuter[2], gl_TessLevelInner[0]);
}
