#version 460
#extension GL_EXT_fragment_shading_rate : require
layout(location = 0) out vec4 color;

void main() {
  color = vec4(gl_FragCoord.xyz, gl_ShadingRateEXT);
}
