// Sums the gravitational acceleration from n bodies.
__attribute__((reqd_work_group_size(64, 1, 1)))
kernel void gravity(global const float *x, global float *y, uint n) {
  uint i = get_global_id(0);
  float3 position = (float3)(x[4 * i], x[4 * i + 1], x[4 * i + 2]), acceleration = 0.0f;
  for (uint k = 0; k < n; k++) {
    float3 delta = (float3)(x[4 * k], x[4 * k + 1], x[4 * k + 2]) - position;
    float scale = native_rsqrt(dot(delta, delta) + 0.01f);
    acceleration += delta * (x[4 * k + 3] * scale * scale * scale);
  }
  y[3 * i] = acceleration.x;
  y[3 * i + 1] = acceleration.y;
  y[3 * i + 2] = acceleration.z;
}
