// Squares a matrix of n by n elements, in tiles of 8 by 8.
__attribute__((reqd_work_group_size(64, 1, 1)))
kernel void matrix_product(global const float *x, global float *y, uint n) {
  local float left[64], right[64];
  uint lane = get_local_id(0), tile = get_group_id(0);
  uint row = tile / (n / 8) * 8 + lane / 8, column = tile % (n / 8) * 8 + lane % 8;
  float sum = 0.0f;
  for (uint start = 0; start < n; start += 8) {
    left[lane] = x[row * n + start + lane % 8];
    right[lane] = x[(start + lane / 8) * n + column];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint k = 0; k < 8; k++) sum += left[lane / 8 * 8 + k] * right[k * 8 + lane % 8];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  y[row * n + column] = sum;
}
