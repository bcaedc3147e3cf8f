/* The GPU models, and the answers to the driver's queries about them. */
#include "fake_gpu.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static const struct model MODELS[] = {
    {"tgl", XE_LP, 0x9a49, 3, {0}, 1, 6, 16, 7, 64, false},
    {"adl", XE_LP, 0x46a6, 12, {0}, 1, 6, 16, 7, 64, false},
    {"rpl", XE_LP, 0xa7a0, 4, {0}, 1, 6, 16, 7, 64, false},
    {"dg2", XE_HPG, 0x56a0, 8, {0}, 8, 32, 16, 8, 128, true},
    {"mtl", XE_HPG, 0x7d55, 8, {12, 71, 4}, 2, 8, 16, 8, 128, false},
    {"arl", XE_HPG, 0x7d51, 3, {12, 74, 4}, 2, 8, 16, 8, 128, false},
    {"lnl", XE2, 0x64a0, 4, {20, 4, 4}, 2, 8, 8, 8, 128, false},
    {"bmg", XE2, 0xe20b, 0, {20, 1, 0}, 5, 20, 8, 8, 128, true},
    {"ptl", XE3, 0xb080, 4, {30, 0, 4}, 2, 12, 8, 10, 128, false},
    {"wcl", XE3, 0xfd80, 1, {30, 3, 1}, 1, 2, 8, 10, 128, false},
    {"nvls", XE3, 0xd740, 4, {30, 4, 4}, 1, 2, 8, 10, 128, false},
};

struct model model;

/* Leaves model.name null if FAKE_GPU names no model. */
void select_model(void) {
  const char *name = getenv("FAKE_GPU") ?: "", *pci_id = getenv("FAKE_GPU_PCI_ID");
  for (unsigned i = 0; i < COUNT(MODELS); i++)
    if (!strcmp(name, MODELS[i].name)) model = MODELS[i];
  if (pci_id) { /* The driver then derives the IP version from the ID. */
    model.pci_id = strtol(pci_id, NULL, 16);
    memset(model.ip_version, 0, sizeof model.ip_version);
  }
}

uint64_t read_nanoseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC_RAW, &now);
  return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

uint64_t read_timestamp(void) { return (unsigned __int128)read_nanoseconds() * CLOCK_HZ / 1000000000; }

/* Device queries. Each writes its answer to zeroed memory and returns the length. */

static size_t describe_config(struct drm_xe_query_config *config) {
  config->num_params = DRM_XE_QUERY_CONFIG_MAX_EXEC_QUEUE_PRIORITY + 1;
  config->info[DRM_XE_QUERY_CONFIG_REV_AND_DEVICE_ID] = model.revision << 16 | model.pci_id;
  config->info[DRM_XE_QUERY_CONFIG_FLAGS] = model.discrete ? DRM_XE_QUERY_CONFIG_FLAG_HAS_VRAM : 0;
  config->info[DRM_XE_QUERY_CONFIG_MIN_ALIGNMENT] = model.discrete ? 65536 : 4096;
  config->info[DRM_XE_QUERY_CONFIG_VA_BITS] = 48;
  config->info[DRM_XE_QUERY_CONFIG_MAX_EXEC_QUEUE_PRIORITY] = 1;
  return sizeof *config + config->num_params * sizeof *config->info;
}

/* A discrete GPU needs its copy engine, which moves shared allocations to and from its memory. */
static size_t describe_engines(struct drm_xe_query_engines *list) {
  list->engines[list->num_engines++].instance.engine_class = DRM_XE_ENGINE_CLASS_RENDER;
  if (model.generation != XE_LP) list->engines[list->num_engines++].instance.engine_class = DRM_XE_ENGINE_CLASS_COMPUTE;
  if (model.discrete) list->engines[list->num_engines++].instance.engine_class = DRM_XE_ENGINE_CLASS_COPY;
  return sizeof *list + list->num_engines * sizeof *list->engines;
}

static size_t describe_memory(struct drm_xe_query_mem_regions *list) {
  list->num_mem_regions = 1 + model.discrete;
  for (unsigned i = 0; i < list->num_mem_regions; i++)
    list->mem_regions[i] = (struct drm_xe_mem_region){.mem_class = i,
                                                      .instance = i,
                                                      .min_page_size = i ? 65536 : 4096,
                                                      .total_size = 16ULL << 30,
                                                      .cpu_visible_size = i ? 16ULL << 30 : 0};
  return sizeof *list + list->num_mem_regions * sizeof *list->mem_regions;
}

static size_t describe_tiles(struct drm_xe_query_gt_list *list) {
  list->num_gt = 1;
  list->gt_list[0] = (struct drm_xe_gt){.reference_clock = CLOCK_HZ,
                                        .near_mem_regions = 1 << model.discrete,
                                        .far_mem_regions = model.discrete,
                                        .ip_ver_major = model.ip_version[0],
                                        .ip_ver_minor = model.ip_version[1],
                                        .ip_ver_rev = model.ip_version[2]};
  return sizeof *list + sizeof *list->gt_list;
}

/* The firmware's table of key, length and value. Xe-LP has none. */
static size_t describe_hardware(void *out) {
  enum { SLICES = 1, SUBSLICES = 2, EUS = 3, THREADS = 15, PREEMPTION_MIB = 62, SHARED_KIB = 65 };
  uint32_t table[][3] = {{SLICES, 1, model.slices},        {SUBSLICES, 1, model.subslices},
                         {EUS, 1, model.eus_per_subslice}, {THREADS, 1, model.threads_per_eu},
                         {PREEMPTION_MIB, 1, 32},          {SHARED_KIB, 1, model.shared_kib}};
  memcpy(out, table, sizeof table);
  return model.generation == XE_LP ? 0 : sizeof table;
}

static size_t describe_topology(uint8_t *out) {
  uint32_t eu_type = model.generation >= XE2 ? DRM_XE_TOPO_SIMD16_EU_PER_DSS : DRM_XE_TOPO_EU_PER_DSS;
  uint32_t counts[][2] = {{DRM_XE_TOPO_DSS_GEOMETRY, model.subslices},
                          {DRM_XE_TOPO_DSS_COMPUTE, model.generation == XE_LP ? 0 : model.subslices},
                          {eu_type, model.eus_per_subslice}};
  size_t length = 0;
  for (unsigned i = 0; i < COUNT(counts); i++) {
    struct drm_xe_query_topology_mask *item = (void *)(out + length);
    uint64_t mask = (1ULL << counts[i][1]) - 1;
    item->type = counts[i][0];
    item->num_bytes = sizeof mask;
    memcpy(item->mask, &mask, sizeof mask);
    length += sizeof *item + sizeof mask;
  }
  return length;
}

static size_t describe_clock(struct drm_xe_query_engine_cycles *clock) {
  clock->width = 36;
  clock->cpu_timestamp = read_nanoseconds();
  clock->engine_cycles = read_timestamp();
  return sizeof *clock;
}

int answer_query(struct drm_xe_device_query *query) {
  uint64_t buffer[128] = {0};
  void *answer = buffer;
  size_t length;
  switch (query->query) {
    case DRM_XE_DEVICE_QUERY_CONFIG:
      length = describe_config(answer);
      break;
    case DRM_XE_DEVICE_QUERY_ENGINES:
      length = describe_engines(answer);
      break;
    case DRM_XE_DEVICE_QUERY_MEM_REGIONS:
      length = describe_memory(answer);
      break;
    case DRM_XE_DEVICE_QUERY_GT_LIST:
      length = describe_tiles(answer);
      break;
    case DRM_XE_DEVICE_QUERY_HWCONFIG:
      length = describe_hardware(answer);
      break;
    case DRM_XE_DEVICE_QUERY_GT_TOPOLOGY:
      length = describe_topology(answer);
      break;
    case DRM_XE_DEVICE_QUERY_ENGINE_CYCLES:
      length = describe_clock(answer);
      break;
    default:
      return EINVAL;
  }
  if (query->size >= length && query->data) memcpy((void *)query->data, answer, length);
  query->size = length;
  return 0;
}
