#version 450
layout(local_size_x = 1) in;
layout(binding = 0) buffer Results { vec4 result; };
layout(binding = 1) uniform sampler2D image;
layout(push_constant) uniform Constants { vec2 coordinates; };

void main() { result = textureLod(image, coordinates, 0); }
