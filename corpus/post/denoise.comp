#version 460
// One pass of an edge-avoiding wavelet filter, in half precision.
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0, rgba16f) readonly uniform image2D noisy;
layout(binding = 1, rgba16f) readonly uniform image2D normalAndDepth;
layout(binding = 2, rgba16f) writeonly uniform image2D smoothed;
layout(push_constant) uniform Pass { int spacing; float sharpness; };

void main() {
  ivec2 pixel = ivec2(gl_GlobalInvocationID.xy), last = imageSize(noisy) - 1;
  f16vec4 centre = f16vec4(imageLoad(normalAndDepth, pixel)), sum = f16vec4(0.0);
  for (int y = -2; y <= 2; y++) {
    for (int x = -2; x <= 2; x++) {
      ivec2 at = clamp(pixel + ivec2(x, y) * spacing, ivec2(0), last);
      f16vec4 other = f16vec4(imageLoad(normalAndDepth, at));
      float16_t facing = max(dot(centre.xyz, other.xyz), 0.0hf);
      float16_t falloff = abs(centre.w - other.w) * float16_t(sharpness) + float16_t(x * x + y * y) * 0.5hf;
      sum += f16vec4(imageLoad(noisy, at).rgb, 1.0) * facing * facing * exp2(-falloff);
    }
  }
  imageStore(smoothed, pixel, vec4(sum / max(sum.a, 0.001hf)));
}
