// Computes the inclusive prefix sums of each workgroup.
__attribute__((reqd_work_group_size(64, 1, 1)))
kernel void scan(global const float *x, global float *y, uint n) {
  uint i = get_global_id(0);
  local float sums[64];
  uint lane = get_local_id(0);
  float sum = x[i];
  for (uint stride = 1; stride < 64; stride <<= 1) {
    sums[lane] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (lane >= stride) sum += sums[lane - stride];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  y[i] = sum;
}
