#version 460
layout(location = 0) in float value;
layout(location = 0) out vec4 color;
void main() {
  color = vec4(dFdxFine(value), dFdyFine(value), dFdxFine(float(gl_HelperInvocation)), 1.0);
}
