#version 460
// Depth alone, with casters behind the light flattened onto its near plane.
layout(push_constant) uniform Caster { mat4 lightFromModel; float normalBias; };
layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;

void main() {
  gl_Position = lightFromModel * vec4(position - normal * normalBias, 1.0);
  gl_Position.z = max(gl_Position.z, 0.0);
}
