#version 460
#extension GL_ARB_sparse_texture2 : require
#extension GL_EXT_demote_to_helper_invocation : require
// As many kinds of input and texture read as fit, as a start for mutation.
layout(location = 0) in Varyings { vec4 uv[2]; flat ivec2 cell; noperspective sample float fade; } v;
layout(location = 0) out vec4 color;
layout(location = 0, index = 1) out vec4 blend;
layout(binding = 0) uniform sampler2D maps[4];
layout(binding = 1) uniform textureCubeArray sky;
layout(binding = 2) uniform samplerShadow compare;
layout(binding = 3) uniform isampler2DMS samples;
layout(binding = 4, input_attachment_index = 0) uniform subpassInput behind;
layout(binding = 5) uniform Frame { mat3 basis; int map; } frame;

void main() {
  const ivec2 corners[4] = ivec2[](ivec2(0, 1), ivec2(1, 0), ivec2(-1, 0), ivec2(0, -1));
  vec4 uv = interpolateAtOffset(v.uv[v.cell.x], fwidth(gl_FragCoord.xy));
  if (!gl_FrontFacing) discard;
  if (isnan(v.fade)) demote;
  color = textureProj(maps[frame.map], uv, 1.0) + textureGatherOffsets(maps[0], uv.xy, corners, 2);
  color.x += texture(samplerCubeArrayShadow(sky, compare), uv, gl_ClipDistance[1]);
  color.yz += textureQueryLod(maps[1], uv.zw) * vec2(textureSize(maps[1], 2));
  if (sparseTexelsResidentARB(sparseTextureGradARB(maps[2], uv.xy, uv.zw, uv.wz, blend))) {
    blend.xyz = refract(inverse(frame.basis) * uv.xyz, normalize(color.xyz), 0.7);
  }
  color += vec4(texelFetch(samples, v.cell, gl_SampleID)) + subpassLoad(behind);
  gl_FragDepth = modf(color.w, blend.w);
}
