#version 460
#extension GL_EXT_fragment_shading_rate : require
layout(location = 0) in ivec4 rate;

void main() {
  gl_Position = rate;
  gl_PrimitiveShadingRateEXT = rate.x;
}
