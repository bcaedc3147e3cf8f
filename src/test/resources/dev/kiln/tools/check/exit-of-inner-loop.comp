#version 460
// The inner loop's result is written before a break that a lane may not take, and that lane
// needs the outer loop's `sum` in the next iteration.
layout(local_size_x = 19) in;
layout(binding = 0) readonly buffer Words { uint words[]; };
layout(binding = 1) buffer Results { uint results[]; };
void main() {
  uint id = gl_LocalInvocationIndex, sum = 1u, outer = 0u;
  uint word = words[id];
  bool leaves = (word & 16u) != 0u;
  do {
    for (uint inner = 0u; inner < ((word >> 8) & 3u); inner++) {
      if (leaves) {
        sum += 5u;
        break;
      }
    }
  } while (++outer < (word & 3u));
  results[id] = sum;
}
