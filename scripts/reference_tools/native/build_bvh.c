/* Builds a two-level BVH with Intel's builder: build-bvh FORMAT ADDRESS SCENE OUTPUT
 *
 * FORMAT is 1 for Xe-HPG and Xe2, or 2 for Xe3. OUTPUT is to be mapped at ADDRESS, and its root node is at byte 128.
 * SCENE is a text file of numbers: the instance count and, for each instance, its mask, its custom index, the four
 * columns of its transform and its geometry count. A geometry is 1 if it is procedural, 1 if it is opaque, a point
 * count and the points: three for each triangle, or two for each box. */
#include <err.h>
#include <level_zero/ze_api.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { ARENA_BYTES = 1 << 28, ALIGNMENT = 128, TOP_LEVEL_BYTES_PER_INSTANCE = 512 };

/* The library exports the functions of the Level Zero extension under other names. */
extern __typeof__(zeRTASBuilderCreateExt) zeRTASBuilderCreateExtImpl;
extern __typeof__(zeRTASBuilderGetBuildPropertiesExt) zeRTASBuilderGetBuildPropertiesExtImpl;
extern __typeof__(zeRTASBuilderBuildExt) zeRTASBuilderBuildExtImpl;

typedef const ze_rtas_builder_geometry_info_ext_t *Geometry;

static FILE *scene;
static ze_rtas_builder_ext_handle_t builder;
static ze_rtas_format_ext_t format;

static void *allocate(size_t count, size_t size) {
  void *memory = calloc(count + 1, size);
  if (!memory) err(1, "cannot allocate %zu elements", count);
  return memory;
}

static void require_success(ze_result_t result) {
  if (result != ZE_RESULT_SUCCESS) errx(1, "the builder returned 0x%x", result);
}

static uint32_t read_integer(void) {
  uint32_t value;
  if (fscanf(scene, "%u", &value) != 1) errx(1, "expected an integer at byte %ld of the scene", ftell(scene));
  return value;
}

static ze_rtas_float3_ext_t *read_points(uint32_t count) {
  ze_rtas_float3_ext_t *points = allocate(count, sizeof *points);
  for (uint32_t i = 0; i < count; i++)
    if (fscanf(scene, "%f %f %f", &points[i].x, &points[i].y, &points[i].z) != 3)
      errx(1, "expected a point at byte %ld of the scene", ftell(scene));
  return points;
}

static void copy_boxes(ze_rtas_geometry_aabbs_ext_cb_params_t *request) {
  const ze_rtas_aabb_ext_t *boxes = request->pGeomUserPtr;
  memcpy(request->pBoundsOut, boxes + request->primID, request->primIDCount * sizeof *boxes);
}

/* The builder pairs triangles that share indices, so a point that repeats one of the previous triangle gets its index.
 */
static uint32_t *create_indices(const ze_rtas_float3_ext_t *points, uint32_t count) {
  uint32_t *indices = allocate(count, sizeof *indices);
  for (uint32_t i = 0; i < count; i++) {
    indices[i] = i;
    for (uint32_t earlier = i < 3 ? 0 : i / 3 * 3 - 3; earlier < i; earlier++)
      if (memcmp(&points[earlier], &points[i], sizeof *points) == 0) indices[i] = indices[earlier];
  }
  return indices;
}

static Geometry read_geometry(void) {
  uint32_t is_procedural = read_integer();
  uint8_t flags = read_integer() ? 0 : ZE_RTAS_BUILDER_GEOMETRY_EXT_FLAG_NON_OPAQUE;
  uint32_t count = read_integer();
  ze_rtas_float3_ext_t *points = read_points(count);
  if (is_procedural) {
    ze_rtas_builder_procedural_geometry_info_ext_t *boxes = allocate(1, sizeof *boxes);
    *boxes = (__typeof__(*boxes)){.geometryType = ZE_RTAS_BUILDER_GEOMETRY_TYPE_EXT_PROCEDURAL,
                                  .geometryFlags = flags,
                                  .geometryMask = 0xff,
                                  .primCount = count / 2,
                                  .pfnGetBoundsCb = copy_boxes,
                                  .pGeomUserPtr = points};
    return (Geometry)boxes;
  }
  ze_rtas_builder_triangles_geometry_info_ext_t *mesh = allocate(1, sizeof *mesh);
  *mesh = (__typeof__(*mesh)){.geometryType = ZE_RTAS_BUILDER_GEOMETRY_TYPE_EXT_TRIANGLES,
                              .geometryFlags = flags,
                              .geometryMask = 0xff,
                              .triangleFormat = ZE_RTAS_BUILDER_INPUT_DATA_FORMAT_EXT_TRIANGLE_INDICES_UINT32,
                              .vertexFormat = ZE_RTAS_BUILDER_INPUT_DATA_FORMAT_EXT_FLOAT3,
                              .triangleCount = count / 3,
                              .vertexCount = count,
                              .triangleStride = 3 * sizeof(uint32_t),
                              .vertexStride = sizeof *points,
                              .pTriangleBuffer = create_indices(points, count),
                              .pVertexBuffer = points};
  return (Geometry)mesh;
}

/* Returns the number of bytes that it wrote at destination. */
static size_t build_level(Geometry *geometries, uint32_t count, char *destination, size_t capacity,
                          ze_rtas_aabb_ext_t *bounds) {
  ze_rtas_builder_build_op_ext_desc_t operation = {.stype = ZE_STRUCTURE_TYPE_RTAS_BUILDER_BUILD_OP_EXT_DESC,
                                                   .rtasFormat = format,
                                                   .buildQuality = ZE_RTAS_BUILDER_BUILD_QUALITY_HINT_EXT_MEDIUM,
                                                   .ppGeometries = geometries,
                                                   .numGeometries = count};
  ze_rtas_builder_ext_properties_t sizes = {.stype = ZE_STRUCTURE_TYPE_RTAS_BUILDER_EXT_PROPERTIES};
  require_success(zeRTASBuilderGetBuildPropertiesExtImpl(builder, &operation, &sizes));
  void *scratch = allocate(sizes.scratchBufferSizeBytes, 1);
  size_t size;
  require_success(zeRTASBuilderBuildExtImpl(builder, &operation, scratch, sizes.scratchBufferSizeBytes, destination,
                                            capacity, NULL, NULL, bounds, &size));
  free(scratch);
  return (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
}

int main(int argc, char **argv) {
  if (argc != 5) errx(2, "usage: build-bvh FORMAT ADDRESS SCENE OUTPUT");
  format = atoi(argv[1]);
  /* An instance contains the address of its bottom level, so the BVH is built where it will be mapped. */
  char *arena = mmap((void *)strtoull(argv[2], NULL, 0), ARENA_BYTES, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
  if (arena == MAP_FAILED) err(1, "cannot map address %s", argv[2]);
  if (!(scene = fopen(argv[3], "r"))) err(1, "%s", argv[3]);
  ze_rtas_builder_ext_desc_t description = {.stype = ZE_STRUCTURE_TYPE_RTAS_BUILDER_EXT_DESC,
                                            .builderVersion = ZE_RTAS_BUILDER_EXT_VERSION_1_0};
  /* The builder requires a driver handle that is not null, and never uses it. */
  require_success(zeRTASBuilderCreateExtImpl((ze_driver_handle_t)arena, &description, &builder));

  uint32_t instance_count = read_integer();
  Geometry *instances = allocate(instance_count, sizeof *instances);
  size_t top_level_bytes = (instance_count + 1ull) * TOP_LEVEL_BYTES_PER_INSTANCE, size = top_level_bytes;
  for (uint32_t i = 0; i < instance_count; i++) {
    ze_rtas_builder_instance_geometry_info_ext_t *instance = allocate(1, sizeof *instance);
    instance->geometryType = ZE_RTAS_BUILDER_GEOMETRY_TYPE_EXT_INSTANCE;
    instance->geometryMask = read_integer();
    instance->instanceUserID = read_integer();
    instance->transformFormat = ZE_RTAS_BUILDER_INPUT_DATA_FORMAT_EXT_FLOAT3X4_COLUMN_MAJOR;
    instance->pTransform = read_points(4);
    instance->pBounds = allocate(1, sizeof *instance->pBounds);
    instance->pAccelerationStructure = arena + size;
    uint32_t count = read_integer();
    Geometry *geometries = allocate(count, sizeof *geometries);
    for (uint32_t geometry = 0; geometry < count; geometry++) geometries[geometry] = read_geometry();
    size += build_level(geometries, count, arena + size, ARENA_BYTES - size, instance->pBounds);
    instances[i] = (Geometry)instance;
  }
  build_level(instances, instance_count, arena, top_level_bytes, NULL);

  FILE *output = fopen(argv[4], "wb");
  if (!output || fwrite(arena, 1, size, output) != size || fclose(output)) err(1, "%s", argv[4]);
  return 0;
}
