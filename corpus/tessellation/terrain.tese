#version 460
// Lifts a patch by a height map and takes the normal from its slopes.
#extension GL_GOOGLE_include_directive : require
#include "../include/camera.glsl"
layout(quads, fractional_even_spacing, ccw) in;
layout(set = 1, binding = 0) uniform sampler2D heights;
layout(push_constant) uniform Scale { layout(offset = 4) float height; float texelWidth; };
layout(location = 0) in vec2 uv[];
layout(location = 0) out vec3 normal;
layout(location = 1) out vec2 outUv;

#define BILINEAR(a, b, c, d) mix(mix(a, b, gl_TessCoord.x), mix(d, c, gl_TessCoord.x), gl_TessCoord.y)
#define HEIGHT(x, y) (textureLodOffset(heights, outUv, 0.0, ivec2(x, y)).r * height)

void main() {
  outUv = BILINEAR(uv[0], uv[1], uv[2], uv[3]);
  vec4 p = BILINEAR(gl_in[0].gl_Position, gl_in[1].gl_Position, gl_in[2].gl_Position, gl_in[3].gl_Position);
  p.y += HEIGHT(0, 0);
  normal = normalize(vec3(HEIGHT(-1, 0) - HEIGHT(1, 0), 2.0 * texelWidth, HEIGHT(0, -1) - HEIGHT(0, 1)));
  gl_Position = camera.viewProjection * p;
}
