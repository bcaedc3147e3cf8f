#version 450
// A 3x3 binomial blur. After a change, run: glslang -V blur.comp -o blur.comp.spv
layout(local_size_x = 8, local_size_y = 8) in;
layout(set = 0, binding = 0) uniform sampler2D source;
layout(set = 0, binding = 1, rgba8) writeonly uniform image2D destination;

void main() {
  ivec2 pixel = ivec2(gl_GlobalInvocationID.xy);
  ivec2 size = imageSize(destination);
  if (any(greaterThanEqual(pixel, size))) return;
  vec4 sum = vec4(0.0);
  for (int y = -1; y <= 1; y++) {
    for (int x = -1; x <= 1; x++) {
      vec2 position = (vec2(pixel + ivec2(x, y)) + 0.5) / vec2(size);
      sum += float((2 - abs(x)) * (2 - abs(y))) * textureLod(source, position, 0.0);
    }
  }
  imageStore(destination, pixel, sum / 16.0);
}
