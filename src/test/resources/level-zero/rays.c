/* The contract of docs/ray-queries.md, as a C caller uses it. */
#include "checks.h"

enum { SUBSLICE_COUNT = 32, STACKS_PER_SUBSLICE = 2048, STACK_BYTES = 256, PAGE_BYTES = 4096, RAY_COUNT = 48 };

struct globals {
  uint64_t stack_base, unused;
  uint32_t stack_size, stack_count, level_count;
};

struct bvh {
  struct {
    float lower[3];
    int32_t child_offset;
    uint8_t child_type, unused, exponents[3], mask, child_sizes[6], bounds[3][2][6];
  } root;
  struct {
    uint32_t mask, flags, primitive, indices;
    float vertices[4][3];
  } quad;
};

/* One opaque triangle in the plane z = x + 2, which covers x up to 31 where y is 1. */
static void *create_scene(void) {
  struct bvh *bvh = allocate_host(sizeof *bvh);
  *bvh = (struct bvh){
      .root = {.child_offset = 1, .child_type = 4, .exponents = {8, 8, 8}, .mask = 0xff, .child_sizes = {1}},
      .quad = {
          .mask = 0xffu << 24, .flags = 1 << 30, .indices = 1 << 22, .vertices = {{0, 0, 2}, {32, 0, 34}, {0, 32, 2}}}};
  for (int axis = 0; axis < 3; axis++) {
    bvh->root.bounds[axis][1][0] = 34;
    memset(&bvh->root.bounds[axis][0][1], 0x80, 5); /* The other children are empty. */
  }
  return bvh;
}

static void *create_globals(void) {
  size_t size = SUBSLICE_COUNT * STACKS_PER_SUBSLICE * STACK_BYTES + PAGE_BYTES;
  char *memory = memset(allocate_host(size + PAGE_BYTES), 0, size + PAGE_BYTES);
  /* The globals are at the aligned base, and the stacks are below it. */
  struct globals *globals = (struct globals *)((uintptr_t)(memory + size) & -PAGE_BYTES);
  *globals = (struct globals){.stack_base = (uintptr_t)globals,
                              .stack_size = STACK_BYTES / 64,
                              .stack_count = STACKS_PER_SUBSLICE,
                              .level_count = 2};
  return globals;
}

void check_ray_queries(void) {
  ze_kernel_handle_t kernel = load_kernel("rays.comp.elf");
  void *scene = create_scene(), *globals = create_globals();
  SET_ARGUMENT(kernel, 0, scene);
  SET_ARGUMENT(kernel, 1, results);
  SET_ARGUMENT(kernel, 5, globals);
  CHECK(zeKernelSetIndirectAccess(kernel, ZE_KERNEL_INDIRECT_ACCESS_FLAG_HOST));
  run_kernel(kernel, 1, 1, 1);
  for (uint32_t i = 0; i < RAY_COUNT; i++) EXPECT_EQUAL(i < 31 ? i + 2 : 1000, results[i]);
}
