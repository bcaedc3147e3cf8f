// Kernels that make Intel's compiler use as many kinds of instruction as possible.
#pragma OPENCL EXTENSION cl_khr_fp16 : enable

kernel void integers(global uint *out, global const uint *in, uint n) {
  uint a = in[get_global_id(0)], b = in[get_global_id(0) + n];
  uint bits = popcount(a) + clz(b) + rotate(a, b) + bitselect(a, b, n) + hadd(a, b);
  out[get_global_id(0)] = bits + mul_hi(a, b) + a * b + a / b + (int)a % (int)n + add_sat(a, b);
}

kernel void sizes(global long *out, global const char *bytes, global const short *words) {
  size_t i = get_global_id(0);
  long wide = out[i] * bytes[i] - (out[i + 1] >> words[i]);
  out[i] = wide < 0x123456789abL ? wide : (long)((float)wide * 0.5f);
  ((global char *)out)[i * 3] = convert_char_sat(words[i] * bytes[i + 1]);
}

kernel void floats(global float *out, global const half *halves) {
  float x = out[get_global_id(0)];
  half h = halves[get_global_id(0)];
  float rounded = floor(x) + ceil(x * 3) + rint(x * 5) + trunc(x * 7);
  float math = native_sin(x) + native_exp2(x) * native_rsqrt(x) + native_log2(x) / x + pow(x, 1.3f);
  out[get_global_id(0)] = clamp(rounded * math, 0.0f, 1.0f) + fma(h, h, 2.0h) + sqrt(x);
}

kernel void branches(global int *out, int n) {
  int x = out[get_global_id(0)];
  for (int i = 0; i < n; i++) {
    if (x & 1) {
      x = 3 * x + out[i];
      if (x > 1000) break;
    } else {
      for (int j = 0; j < x; j++) x -= out[j];
    }
  }
  out[get_global_id(0)] = x;
}

kernel void sharing(global int *out) {
  local int shared[64];
  int mine[8];
  for (int i = 0; i < 8; i++) mine[i] = out[i * get_local_id(0)];
  shared[get_local_id(0)] = mine[out[0] & 7];
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
  int x = atomic_add(&shared[out[1] & 63], 1);
  atomic_max(out, sub_group_reduce_add(x) + intel_sub_group_shuffle(x, out[2]));
}

kernel void images(read_only image2d_t in, write_only image2d_t out, sampler_t sampler) {
  int2 at = (int2)(get_global_id(0), get_global_id(1));
  write_imagef(out, at, read_imagef(in, sampler, convert_float2(at) * 0.25f));
}

#ifdef cl_khr_fp64
kernel void doubles(global double *out) {
  double x = out[get_global_id(0)];
  out[get_global_id(0)] = sqrt(x) / (x + 0.1) + (long)x + (float)x;
}
#endif

__attribute__((noinline)) int twice(int x) { return x > 3 ? x * x : x + x; }

kernel void calls(global int *out) {
  out[get_global_id(0)] = twice(out[get_global_id(0)]) + twice(out[1]);
}
