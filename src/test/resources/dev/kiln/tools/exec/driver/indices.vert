#version 460
layout(location = 0) out ivec2 indices;
void main() {
  gl_Position = vec4(0.0);
  indices = ivec2(gl_VertexIndex, gl_InstanceIndex);
}
