// Each kernel adds A * B twice to C. A is 8 rows of 32 bytes, and B and C have rows of 16 elements,
// of which a kernel uses one for each lane.
#pragma OPENCL EXTENSION cl_khr_fp16 : enable

#ifdef cl_intel_subgroup_split_matrix_multiply_accumulate
#define LANES 8
#define SIGNED int
#define UNSIGNED uint
#else
#define LANES 16
#define SIGNED short
#define UNSIGNED ushort
#endif

#define JOIN(a, b) a##b
#define VECTOR8(type) JOIN(type, 8)

#define PRODUCT(name, Element, Left, Right, Sum, function) \
  __attribute__((intel_reqd_sub_group_size(LANES))) kernel void name( \
      global const Left* a, global const Element* b, global Sum* c) { \
    uint lane = get_sub_group_local_id(); \
    const int length = 4 / sizeof(Element); \
    VECTOR8(Left) left; \
    VECTOR8(Right) right = 0; \
    VECTOR8(Sum) sum; \
    for (int i = 0; i < 8; i++) { \
      left[i] = a[i * LANES + lane]; \
      sum[i] = c[i * 16 + lane]; \
      for (int j = 0; j < length; j++) { \
        right[i] |= (uint)b[(i * length + j) * 16 + lane] << (32 / length * j); \
      } \
    } \
    sum = function(left, right, function(left, right, sum)); \
    for (int i = 0; i < 8; i++) c[i * 16 + lane] = sum[i]; \
  }

PRODUCT(F16_F16_F32, ushort, SIGNED, int, float, intel_sub_group_f16_f16_matrix_mad_k16)
PRODUCT(BF16_BF16_F32, ushort, SIGNED, int, float, intel_sub_group_bf16_bf16_matrix_mad_k16)
PRODUCT(S8_U8_S32, uchar, SIGNED, uint, int, intel_sub_group_i8_u8_matrix_mad_k32)
PRODUCT(U8_S8_S32, uchar, UNSIGNED, int, int, intel_sub_group_u8_i8_matrix_mad_k32)
#if LANES == 16
PRODUCT(F16_F16_F16, ushort, SIGNED, int, half, intel_sub_group_f16_f16_matrix_mad_k16)
PRODUCT(BF16_BF16_BF16, ushort, SIGNED, int, short, intel_sub_group_bf16_bf16_matrix_mad_k16)
#endif

kernel void round_to_bfloat(global float* values) {
  uint i = get_global_id(0);
  values[i] = intel_convert_as_bfloat16_float(intel_convert_bfloat16_as_ushort(values[i])) + 1.0f;
}
