// Counts the iterations of the Mandelbrot recurrence, up to n.
__attribute__((reqd_work_group_size(64, 1, 1)))
kernel void mandelbrot(global const float *x, global float *y, uint n) {
  uint i = get_global_id(0);
  float2 c = (float2)(x[2 * i], x[2 * i + 1]), z = 0.0f;
  uint count = 0;
  for (; count < n && dot(z, z) < 4.0f; count++) z = (float2)(z.x * z.x - z.y * z.y, 2.0f * z.x * z.y) + c;
  y[i] = count;
}
