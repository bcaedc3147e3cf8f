// Kernels in which each work-item turns three words of its own into one 64-bit result.
// LaneCalibrationTest holds the same functions in Java.
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#pragma OPENCL FP_CONTRACT OFF

#define LANE(name)                                                     \
  static inline ulong name##_of(uint a, uint b, uint c);               \
  kernel void name(global ulong *out, global const uint *in) {         \
    size_t i = get_global_id(0);                                       \
    out[i] = name##_of(in[3 * i], in[3 * i + 1], in[3 * i + 2]);       \
  }                                                                    \
  static inline ulong name##_of(uint a, uint b, uint c)

#define PAIR(high, low) upsample((uint)(high), (uint)(low))
// An exact float between -2048 and 2048 with 24 significant bits.
#define REAL(x) ((float)((int)(x) >> 8) * 0x1p-12f)
// An exact half between -16 and 16 with 11 significant bits.
#define HALF(x) ((half)((int)(x) >> 21) * 0x1p-6h)

LANE(integer_arithmetic) { return PAIR(a * b + c, a - b - c + 7); }
LANE(multiply_high) { return PAIR(mul_hi(a, b), mul_hi((int)a, (int)c)); }
LANE(unsigned_division) { uint d = (b >> (c & 31)) | 1; return PAIR(a / d, a % d); }
LANE(signed_division) { int d = ((int)b >> (c & 31)) & ~1 | 2; return PAIR((int)a / d, (int)a % d); }
LANE(shifts) { return PAIR((a << b) ^ (a >> c), ((int)a >> b) + rotate(b, c)); }
LANE(logic) { return PAIR((a & ~b) | (b ^ c), bitselect(a, b, c)); }
LANE(bit_counts) { return PAIR(popcount(a) + (clz(b >> c) << 8), ctz(a << b)); }
LANE(saturation) { return PAIR(add_sat(a, b) ^ sub_sat(b, c), add_sat((int)a, (int)c)); }
LANE(extremes) { return PAIR(min(a, b) ^ max((int)b, (int)c), abs((int)a) + rhadd(b, c)); }
LANE(comparisons) {
  return (a < b) | ((int)a >= (int)c) << 1 | ((a & 3) == (b & 3) && c > a) << 2 | (b > c || (int)b < 0) << 3;
}
LANE(bytes) {
  char4 x = as_char4(a);
  uchar4 y = as_uchar4(b);
  return PAIR(as_uint(x * as_char4(c) + (x >> (char)2)), as_uint(add_sat(y, as_uchar4(c))));
}
LANE(shorts) {
  short2 x = as_short2(a);
  ushort2 y = as_ushort2(b);
  return PAIR(as_uint(max(x, as_short2(c)) * x), as_uint((y >> as_ushort2(c)) - y));
}
LANE(narrowing) { return PAIR(convert_char_sat((int)a >> 22), convert_ushort_sat((int)b >> 14)); }
LANE(byte_dot) {
  int4 p = convert_int4(as_char4(a)) * convert_int4(as_uchar4(b));
  return (uint)(c + p.x + p.y + p.z + p.w);
}
LANE(long_arithmetic) { return PAIR(a, b) * PAIR(b, c) + PAIR(c, a) - (long)(int)b; }
LANE(long_shifts) { ulong x = PAIR(a, b); return (x << c) ^ (x >> b) ^ ((long)x >> a); }
LANE(long_comparisons) { return min(PAIR(a & 1, b), PAIR(c & 1, a)) + max((long)PAIR(a, c), (long)PAIR(b, c)); }
LANE(long_division) { return PAIR(a, b) / ((PAIR(c, a) >> b) | 1); }
LANE(float_arithmetic) {
  return PAIR(as_uint(REAL(a) * REAL(b) - fabs(REAL(c))), as_uint(fma(REAL(a), -REAL(b), REAL(c))));
}
LANE(float_rounding) {
  return PAIR(as_uint(floor(REAL(a)) + 4096 * ceil(REAL(b))), as_uint(rint(REAL(c & ~0x7ffff)) + 4096 * trunc(REAL(a))));
}
LANE(float_specials) {
  float x = as_float(a), y = as_float(b);
  uint least = isnan(x) && isnan(y) || x == y ? 0 : as_uint(fmin(x, y));
  return PAIR(least, (x < y) | (x != y) << 1 | isnan(x) << 2 | isinf(y) << 3 | !(x >= y) << 4);
}
LANE(float_denormals) { return PAIR(as_uint(as_float(a & 0x80ffffff) * 0.375f), as_uint(as_float(b >> 9) + as_float(c >> 9))); }
LANE(float_to_integer) { return PAIR(convert_int_sat(as_float(a)), convert_uint_sat_rte(REAL(b))); }
LANE(integer_to_float) { return PAIR(as_uint((float)a), as_uint((float)(int)b)); }
LANE(directed_rounding) { return PAIR(as_uint(convert_float_rtz(a)) ^ as_uint(convert_float_rtn((int)c)), as_uint(convert_float_rtp((int)b))); }
LANE(long_to_float) { return PAIR(as_uint((float)PAIR(a, b)), 0) ^ (long)(REAL(c) * 0x1p40f); }
LANE(exact_division) { return PAIR(as_uint(REAL(a) / REAL(b | 256)), as_uint(sqrt(fabs(REAL(c))))); }
LANE(half_arithmetic) {
  return PAIR(as_ushort(HALF(a) * HALF(b) + HALF(c)), as_ushort(fma(HALF(a), HALF(b), HALF(c))));
}
LANE(half_conversion) {
  float wide = (float)as_half((ushort)(c & 0xbfff));
  return PAIR(as_uint(wide), as_ushort((half)(REAL(a) * 0x1p-16f)) << 16 | as_ushort(convert_half_rtz(REAL(b))));
}
LANE(transcendentals) {
  float x = (a >> 8) * 0x1p-22f + 0.25f;
  float sum = native_sin(x) + 2 * native_cos(x) + 3 * native_exp2(x) + 4 * native_log2(x) + 5 * native_rsqrt(x) +
              6 * native_sqrt(x) + 7 * native_recip(x);
  return as_uint(sum);
}
LANE(divergent_loop) {
  uint steps = 0;
  for (uint x = (a & 255) + 1; x != 1; steps++) x = x & 1 ? 3 * x + 1 : x >> 1;
  return steps;
}
LANE(nested_loops) {
  uint sum = 0;
  for (uint i = 0; i < (a & 15); i++) {
    if (b >> i & 1) continue;
    for (uint j = 0;; j++) {
      sum = sum * 3 + j;
      if (j >= (c >> i & 7)) break;
      if (sum % 61 == 0) return PAIR(i, sum);
    }
  }
  return sum;
}
LANE(switch_in_loop) {
  for (uint i = 0; i < (c & 7); i++) {
    switch (a >> 3 * i & 7) {
      case 0: b += 11;
      case 1: b *= 5; break;
      case 3: b ^= b >> 7; continue;
      case 6: b = ~b; break;
      default: b -= i;
    }
    b++;
  }
  return b;
}
LANE(indexed_registers) {
  uint table[8];
  for (uint i = 0; i < 8; i++) table[i] = a * i + b;
  table[c & 7] = 99;
  return PAIR(table[a & 7], table[b & 7]);
}
LANE(private_array) {
  uint table[300];
  for (uint i = 0; i < 300; i++) table[i] = a * i + b;
  for (uint i = 0; i < (c & 15); i++) table[(a >> i) % 300] += i;
  return PAIR(table[a % 300], table[(a >> 1) % 300]);
}
static __attribute__((noinline)) uint mix_bits(uint x, uint rounds) {
  for (uint i = 0; i < rounds; i++) x = x * 33 ^ x >> 5;
  return x;
}
LANE(subroutine) { return PAIR(a & 1 ? mix_bits(b, c & 7) : 0, mix_bits(c, a & 3)); }

// More live values than the register file holds.
__attribute__((intel_reqd_sub_group_size(32))) kernel void spills(global ulong *out, global const uint *in) {
  size_t i = get_global_id(0);
  uint a = in[3 * i], b = in[3 * i + 1], c = in[3 * i + 2];
  uint live[80];
#pragma unroll
  for (int k = 0; k < 80; k++) live[k] = a + k * b;
  for (uint round = 0; round < (c & 3); round++) {
#pragma unroll
    for (int k = 0; k < 80; k++) live[k] += live[(k + 37) % 80] >> 3;
  }
  uint sum = 0;
#pragma unroll
  for (int k = 0; k < 80; k++) sum ^= live[k];
  out[i] = sum;
}

#ifdef NATIVE_DOUBLES
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define WIDE(x, y) ((double)((long)PAIR(x, y) >> 11) * 0x1p-40)
LANE(double_arithmetic) { return as_ulong(fma(WIDE(a, b), WIDE(b, c), WIDE(c, a)) * WIDE(a, c) + (float)WIDE(b, a)); }
LANE(double_division) { return as_ulong(WIDE(a, b) / WIDE(c | 1, a)) ^ as_ulong(sqrt(fabs(WIDE(b, c)))); }
#endif
