#version 460
layout(triangles, invocations = 2) in;
layout(line_strip, max_vertices = 6) out;
layout(location = 0) in vec4 value[];
layout(location = 0) out ivec2 origin;
void main() {
  for (int i = 0; i < 3 + gl_PrimitiveIDIn % 3; i++) {
    gl_Position = value[i % 3];
    origin = ivec2(gl_PrimitiveIDIn, gl_InvocationID);
    EmitVertex();
    if (i == 1) {
      EndPrimitive();
    }
  }
}
