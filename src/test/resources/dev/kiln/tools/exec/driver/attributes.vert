#version 460
layout(location = 0) in vec4 position;
layout(location = 1) in vec2 uv;
layout(location = 3) in ivec3 counts;
layout(location = 0) out vec2 scaled;
layout(location = 2) out int total;
void main() {
  gl_Position = position;
  scaled = uv * position.w;
  total = counts.x - counts.z;
}
