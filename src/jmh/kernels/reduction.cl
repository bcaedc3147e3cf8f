// Sums the elements of each workgroup.
__attribute__((reqd_work_group_size(64, 1, 1)))
kernel void reduction(global const float *x, global float *y, uint n) {
  uint i = get_global_id(0);
  local float sums[64];
  uint lane = get_local_id(0);
  sums[lane] = x[i];
  for (uint stride = 32; stride > 0; stride >>= 1) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (lane < stride) sums[lane] += sums[lane + stride];
  }
  if (lane == 0) y[get_group_id(0)] = sums[0];
}
