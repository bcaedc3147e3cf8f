#version 460
// Streams, transform feedback and distances.
layout(lines, invocations = 2) in;
layout(points, max_vertices = 4) out;
out gl_PerVertex { vec4 gl_Position; float gl_ClipDistance[3]; float gl_CullDistance[2]; };
layout(location = 1, component = 2, stream = 1, xfb_buffer = 2, xfb_offset = 8, xfb_stride = 32) out vec2 trail;

void main() {
  for (int i = 0; i < 2; i++) {
    gl_Position = gl_in[i].gl_Position;
    gl_ClipDistance[i] = 1.0;
    gl_CullDistance[1] = 2.0;
    EmitStreamVertex(0);
    trail = gl_in[i].gl_Position.xy;
    EmitStreamVertex(1);
  }
}
