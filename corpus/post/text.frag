#version 460
// Glyphs from a three-channel distance field, with an outline.
layout(binding = 0) uniform sampler2D atlas;
layout(push_constant) uniform Style { vec4 outline; float thickness; };
layout(location = 0) in vec2 uv;
layout(location = 1) flat in uint fill;
layout(location = 0) out vec4 color;

void main() {
  vec3 field = texture(atlas, uv).rgb;
  float inside = max(min(field.r, field.g), min(max(field.r, field.g), field.b)) - 0.5;
  vec2 cover = clamp((inside + vec2(0.0, thickness)) / max(fwidth(inside), 1e-4) + 0.5, 0.0, 1.0);
  color = mix(outline, unpackUnorm4x8(fill), cover.x) * cover.y;
}
