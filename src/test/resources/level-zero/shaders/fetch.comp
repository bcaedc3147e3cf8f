#version 450
#extension GL_EXT_samplerless_texture_functions : require
// Reads one texel of each image type, and the level count of a mipmapped image.
layout(local_size_x = 1) in;
layout(binding = 0) buffer Results { uint results[]; };
layout(binding = 1) uniform utexture1D line;
layout(binding = 2) uniform utexture1DArray lines;
layout(binding = 3) uniform utexture2D plane;
layout(binding = 4) uniform utexture2DArray planes;
layout(binding = 5) uniform utexture3D volume;
layout(binding = 6) uniform utexture2D mipmapped;

void main() {
  results[0] = texelFetch(line, 3, 0).x;
  results[1] = texelFetch(lines, ivec2(3, 1), 0).x;
  results[2] = texelFetch(plane, ivec2(3, 2), 0).x;
  results[3] = texelFetch(planes, ivec3(3, 2, 1), 0).x;
  results[4] = texelFetch(volume, ivec3(3, 2, 1), 0).x;
  results[5] = textureQueryLevels(mipmapped);
}
