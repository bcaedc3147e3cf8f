// Kernels whose work-items cooperate or reach memory in different ways. Groups have 48 work-items
// unless a test says otherwise. GroupCalibrationTest holds the answers.
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable

#define WORDS(name) kernel void name(global uint *out, global const uint *in)
#define SUBGROUPS(size) __attribute__((intel_reqd_sub_group_size(size)))
#define ID get_global_id(0)
#define LOCAL_ID get_local_id(0)

WORDS(identifiers) {
  size_t i = (get_global_id(2) * get_global_size(1) + get_global_id(1)) * get_global_size(0) + ID;
  out[i] = LOCAL_ID | get_local_id(1) << 4 | get_local_id(2) << 8 | get_group_id(0) << 12 | get_group_id(1) << 16 |
           get_group_id(2) << 20 | get_num_groups(1) << 24 | get_local_size(2) << 28;
}
kernel void scalar_arguments(global uint *out, uchar small, ulong large, uint4 vector) {
  out[ID] = ID * small + (uint)(large >> 20) + vector.w;
}
WORDS(vector_access) { vstore3(vload4(ID, in).wzx + vload2(ID, in).y, ID, out); }
kernel void narrow_access(global uchar *out, global const short *in) {
  out[ID] = in[ID + 1] >> 4;
  ((global short *)out)[48 + ID] = ((global const char *)in)[3 * ID];
}
WORDS(uniform_loads) {
  uint sum = 0;
  for (uint i = 0; i < (in[0] & 7) + 2; i++) sum += in[4 * i + get_group_id(0)] * in[4 * i + 1 + get_group_id(0)];
  out[ID] = sum + ID;
}
// The pointer comes from memory, so no surface can stand for it.
kernel void loaded_pointer(global uint *out, global const ulong *pointers) {
  global uint *words = (global uint *)pointers[ID & 1];
  out[ID] = words[ID] + ((global uchar *)words)[ID];
}
WORDS(shared_reverse) {
  local uint words[48];
  local uchar bytes[48];
  words[LOCAL_ID] = in[ID];
  bytes[LOCAL_ID] = in[ID] >> 8;
  barrier(CLK_LOCAL_MEM_FENCE);
  out[ID] = words[47 - LOCAL_ID] + bytes[(LOCAL_ID + 20) % 48];
}
WORDS(shared_scan) {
  local uint sums[48];
  uint sum = in[ID];
  for (uint step = 1; step < 48; step *= 2) {
    sums[LOCAL_ID] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (LOCAL_ID >= step) sum += sums[LOCAL_ID - step];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  out[ID] = sum;
}
WORDS(global_exchange) {
  out[96 + ID] = in[ID] + 1;
  barrier(CLK_GLOBAL_MEM_FENCE);
  out[ID] = out[96 + ID + 47 - 2 * LOCAL_ID];
}
WORDS(global_atomics) {
  uint x = in[ID];
  atomic_add(out, x);
  atomic_sub(out + 1, x);
  atomic_or(out + 2, 1u << (x & 15));
  atomic_xor(out + 3, x);
  atomic_max(out + 4, x);
  atomic_min((global int *)out + 5, (int)x);
  atomic_max((global int *)out + 6, (int)x);
  atomic_dec(out + 7);
  out[16 + atomic_inc(out + 8)] = 1;
}
WORDS(exchange_atomics) {
  out[ID] = 5;
  uint missed = atomic_cmpxchg(out + ID, 4, 100);
  uint hit = atomic_cmpxchg(out + ID, 5, in[ID]);
  uint masked = atomic_and(out + ID, 0xffff00);
  uint least = atomic_min(out + ID, 0x800000u);
  out[96 + ID] = missed + hit + masked + least + atomic_xchg(out + ID, 9);
}
WORDS(shared_atomics) {
  local uint bins[8];
  if (LOCAL_ID < 8) bins[LOCAL_ID] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  atomic_add(bins + (in[ID] & 7), in[ID] >> 8);
  barrier(CLK_LOCAL_MEM_FENCE);
  out[ID] = bins[LOCAL_ID & 7];
}
kernel void long_atomics(global ulong *out, global const ulong *in) {
  atom_add(out, in[ID]);
  atom_max(out + 1, in[ID]);
  atom_min((global long *)out + 2, (long)in[ID]);
  atom_cmpxchg(out + 3 + ID, ID & 1, in[ID]);
}
kernel void float_atomics(global atomic_float *out, global const int *in) {
  float x = in[ID] >> 20;
  atomic_fetch_add_explicit(out, x, memory_order_relaxed);
  atomic_fetch_max_explicit(out + 1, x, memory_order_relaxed);
  atomic_fetch_min_explicit(out + 2, x, memory_order_relaxed);
}
SUBGROUPS(16) WORDS(subgroup_sums) { out[ID] = sub_group_reduce_max(in[ID]) ^ sub_group_scan_inclusive_add(in[ID]); }
SUBGROUPS(16) WORDS(subgroup_shuffle) { out[ID] = sub_group_shuffle(in[ID], in[ID] & 15) + sub_group_broadcast(in[ID], 5); }
SUBGROUPS(32) WORDS(divergent_ballot) {
  uint x = in[ID];
  if (x & 1) out[ID] = sub_group_ballot(x & 2).x + sub_group_broadcast_first(x);
}
SUBGROUPS(16) WORDS(block_access) {
  size_t first = 2 * (ID & ~15);
  intel_sub_group_block_write2(out + first, intel_sub_group_block_read2(in + first).yx);
}
kernel void image_copy(write_only image2d_t to, read_only image2d_t from) {
  int2 at = (int2)(get_global_id(0), get_global_id(1));
  write_imageui(to, at, read_imageui(from, at.yx).wzyx + get_image_width(from));
}
kernel void image_update(read_write image2d_array_t image) {
  int4 at = (int4)(get_global_id(0), get_global_id(1), get_global_id(2), 0);
  write_imagef(image, at, 2 * read_imagef(image, at).yzwx);
}
kernel void image_filter(global float4 *out, read_only image2d_t from, sampler_t sampler) {
  float2 at = (float2)(get_global_id(0) + 1.0f, get_global_id(1) + 0.5f) / 8;
  out[8 * get_global_id(1) + ID] = read_imagef(from, sampler, at);
}
