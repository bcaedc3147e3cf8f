layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Input { float x[]; };
layout(binding = 1) buffer Output { float y[]; };
layout(push_constant) uniform Parameters { uint n; };
