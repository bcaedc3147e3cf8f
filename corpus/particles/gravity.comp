#version 460
// All-pairs attraction, a tile of bodies at a time.
layout(local_size_x = 128) in;
layout(binding = 0) readonly buffer Bodies { vec4 bodies[]; };
layout(binding = 1) buffer Velocities { vec4 velocities[]; };
layout(push_constant) uniform Step { uint tiles; float dt, softening; };
shared vec4 tile[128];

void main() {
  vec3 self = bodies[gl_GlobalInvocationID.x].xyz, pull = vec3(0.0);
  for (uint t = 0; t < tiles; t++) {
    tile[gl_LocalInvocationIndex] = bodies[t * 128 + gl_LocalInvocationIndex];
    barrier();
    for (int i = 0; i < 128; i++) {
      vec3 d = tile[i].xyz - self;
      float r = inversesqrt(dot(d, d) + softening);
      pull += d * (tile[i].w * r * r * r);
    }
    barrier();
  }
  velocities[gl_GlobalInvocationID.x].xyz += pull * dt;
}
