#version 460
// Widens a trail into a strip with mitred joints.
layout(lines_adjacency) in;
layout(triangle_strip, max_vertices = 4) out;
layout(push_constant) uniform Screen { vec2 viewport; };
layout(location = 0) in float width[];
layout(location = 0) out float across;

vec2 pixel(int i) { return gl_in[i].gl_Position.xy / gl_in[i].gl_Position.w * viewport; }

void main() {
  vec2 along = normalize(pixel(2) - pixel(1));
  for (int end = 1; end <= 2; end++) {
    vec2 tangent = normalize(pixel(end + 1) - pixel(end - 1));
    vec2 mitre = vec2(-tangent.y, tangent.x) * width[end] / max(dot(tangent, along), 0.25) / viewport;
    for (int side = -1; side <= 1; side += 2) {
      across = float(side);
      gl_Position = gl_in[end].gl_Position + vec4(mitre * float(side) * gl_in[end].gl_Position.w, 0.0, 0.0);
      EmitVertex();
    }
  }
}
