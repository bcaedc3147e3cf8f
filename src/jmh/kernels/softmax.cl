// Computes the softmax of each row of n elements.
__attribute__((reqd_work_group_size(64, 1, 1)))
kernel void softmax(global const float *x, global float *y, uint n) {
  uint i = get_global_id(0);
  float maximum = x[i * n], sum = 0.0f;
  for (uint k = 1; k < n; k++) maximum = fmax(maximum, x[i * n + k]);
  for (uint k = 0; k < n; k++) sum += native_exp(x[i * n + k] - maximum);
  for (uint k = 0; k < n; k++) y[i * n + k] = native_exp(x[i * n + k] - maximum) / sum;
}
