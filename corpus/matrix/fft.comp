#version 460
// A 256-point Fourier transform of each row of an image, as an ocean simulation needs.
layout(local_size_x = 128) in;
layout(binding = 0, rg32f) uniform image2D spectrum;
shared vec2 points[256];

void main() {
  uint self = gl_LocalInvocationIndex;
  for (uint i = self; i < 256; i += 128) points[bitfieldReverse(i) >> 24] = imageLoad(spectrum, ivec2(i, gl_WorkGroupID.x)).xy;
  for (uint span = 1; span < 256; span *= 2) {
    barrier();
    uint within = self % span, low = 2 * self - within;
    float angle = -3.14159265 * float(within) / float(span);
    vec2 even = points[low], odd = mat2(cos(angle), sin(angle), -sin(angle), cos(angle)) * points[low + span];
    points[low] = even + odd;
    points[low + span] = even - odd;
  }
  barrier();
  for (uint i = self; i < 256; i += 128) imageStore(spectrum, ivec2(i, gl_WorkGroupID.x), vec4(points[i], 0.0, 0.0));
}
