#version 460
// Both exit phis receive `loaded` at the first break. The copy to `previous` at the second break
// must not overwrite it, whichever phi comes first.
layout(local_size_x = 32) in;
layout(binding = 0) readonly buffer Words { uint words[]; };
layout(binding = 1) buffer Results { uvec4 results[]; };

#define RUN_LOOP(loaded, previous)                  \
  for (uint count = 0u; ; ) {                       \
    loaded = words[(id + count) & 255u];            \
    if (((id + count) & 3u) == 1u) {                \
      previous = loaded;                            \
      if ((id & 4u) != 0u) break;                   \
    }                                               \
    if (++count > (id & 1u)) break;                 \
  }

void main() {
  uint id = gl_GlobalInvocationID.x;
  uint a = 1u, b = 2u, c = 3u, d = 4u;
  RUN_LOOP(a, b)
  RUN_LOOP(d, c)
  results[id] = uvec4(a, b, c, d);
}
