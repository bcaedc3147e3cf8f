#version 450
layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0, rgba32f) writeonly uniform image2D image;

void main() { imageStore(image, ivec2(gl_GlobalInvocationID), vec4(gl_GlobalInvocationID.xy, imageSize(image))); }
