// Applies a 5x5 tent filter to an image of n by n elements.
__attribute__((reqd_work_group_size(64, 1, 1)))
kernel void convolution(global const float *x, global float *y, uint n) {
  uint i = get_global_id(0);
  int last = (int)n - 1, row = i / n, column = i % n;
  float sum = 0.0f;
  for (int v = -2; v <= 2; v++) {
    for (int u = -2; u <= 2; u++) {
      float weight = (3 - abs(u)) * (3 - abs(v));
      sum += weight * x[clamp(row + v, 0, last) * (int)n + clamp(column + u, 0, last)];
    }
  }
  y[i] = sum / 81.0f;
}
