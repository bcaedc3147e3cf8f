// Evaluates a polynomial of degree 7 by Horner's rule.
__attribute__((reqd_work_group_size(64, 1, 1)))
kernel void polynomial(global const float *x, global float *y, uint n) {
  uint i = get_global_id(0);
  float sum = 0.0f;
  for (uint k = 0; k < 8; k++) sum = sum * x[i] + (float)(k + 1);
  y[i] = sum;
}
