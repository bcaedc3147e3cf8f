// Applies the GELU activation function.
__attribute__((reqd_work_group_size(64, 1, 1)))
kernel void gelu(global const float *x, global float *y, uint n) {
  uint i = get_global_id(0);
  float v = x[i];
  y[i] = 0.5f * v * (1.0f + tanh(0.7978846f * (v + 0.044715f * v * v * v)));
}
