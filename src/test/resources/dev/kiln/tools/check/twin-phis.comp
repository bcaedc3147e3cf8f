#version 460
// Two phis share only their else-branch operand, and one has its other operand defined before the branch.
layout(local_size_x = 19) in;
layout(binding = 0) readonly buffer Words { uint words[]; };
layout(binding = 1) buffer Results { uint results[]; };
void main() {
  uint id = gl_LocalInvocationIndex, word = words[id], first, second;
  if ((word & 4u) == 0u) {
    first = words[id + 32u];
    second = word;
  } else {
    first = words[id + 64u];
    second = first;
  }
  results[2u * id] = first;
  results[2u * id + 1u] = second;
}
