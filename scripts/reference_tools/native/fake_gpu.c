/* Just enough of the i915 kernel interface for Mesa's Intel Vulkan driver to start without a GPU.
 * The executable exports these symbols, so the driver binds to them instead of libdrm and libc.
 * Nothing is ever executed: buffers are ranges of one sparse in-memory file. */
#define _GNU_SOURCE
#include <errno.h>
#include <i915_drm.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <xf86drm.h>

enum { BUFFER_SPAN_BITS = 32 };

static char node_path[64];
static char *nodes[DRM_NODE_MAX];
static drmPciBusInfo bus = {.dev = 2};
static drmPciDeviceInfo pci = {.vendor_id = 0x8086, .revision_id = 8};
static drmDevice device;
static atomic_uint next_handle = 1;

void fake_gpu_start(unsigned pci_id) {
  int memory = memfd_create("fake-gpu", 0);
  if (memory < 0 || ftruncate(memory, 1LL << 56)) perror("fake GPU memory");
  snprintf(node_path, sizeof node_path, "/proc/self/fd/%d", memory);
  pci.device_id = pci_id;
  nodes[DRM_NODE_PRIMARY] = nodes[DRM_NODE_RENDER] = node_path;
  device = (drmDevice){.nodes = nodes,
                       .available_nodes = 1 << DRM_NODE_RENDER,
                       .bustype = DRM_BUS_PCI,
                       .businfo.pci = &bus,
                       .deviceinfo.pci = &pci};
}

int drmGetDevices2(uint32_t flags, drmDevicePtr out[], int capacity) {
  if (out && capacity) out[0] = &device;
  return 1;
}
int drmGetDevice2(int fd, uint32_t flags, drmDevicePtr *out) { return *out = &device, 0; }
void drmFreeDevice(drmDevicePtr *unused) {}
void drmFreeDevices(drmDevicePtr unused[], int count) {}

static int get_parameter(int name) {
  switch (name) {
    case I915_PARAM_CHIPSET_ID:
      return pci.device_id;
    case I915_PARAM_CS_TIMESTAMP_FREQUENCY:
      return 19200000;
    case I915_PARAM_MMAP_GTT_VERSION:
      return 4;
    case I915_PARAM_PERF_REVISION:
      return 0;
    default:
      return 1;
  }
}

/* Writes the answer to `out` and returns its length, or a negative error. */
static int answer_query(uint64_t query_id, void *out) {
  if (query_id == DRM_I915_QUERY_TOPOLOGY_INFO || query_id == DRM_I915_QUERY_GEOMETRY_SUBSLICES) {
    struct drm_i915_query_topology_info *t = out;
    *t = (struct drm_i915_query_topology_info){.max_slices = 1,
                                               .max_subslices = 8,
                                               .max_eus_per_subslice = 16,
                                               .subslice_offset = 1,
                                               .subslice_stride = 1,
                                               .eu_offset = 2,
                                               .eu_stride = 2};
    int few_subslices = pci.device_id >> 8 == 0x19; /* Skylake */
    t->data[0] = 1;
    t->data[1] = few_subslices ? 0x07 : 0x3f;
    for (int i = 0; i < 8; i++) t->data[2 + 2 * i] = 0xff, t->data[3 + 2 * i] = few_subslices ? 0 : 0xff;
    if (few_subslices)
      t->max_subslices = 3, t->max_eus_per_subslice = 8;
    else if (pci.device_id >> 8 == 0x9a)
      t->max_subslices = 6;
    return sizeof *t + 18;
  }
  if (query_id == DRM_I915_QUERY_ENGINE_INFO) {
    struct drm_i915_query_engine_info *e = out;
    e->num_engines = 1;
    e->engines[0].engine.engine_class = I915_ENGINE_CLASS_RENDER;
    return sizeof *e + sizeof e->engines[0];
  }
  if (query_id == DRM_I915_QUERY_MEMORY_REGIONS) {
    struct drm_i915_query_memory_regions *m = out;
    m->num_regions = pci.device_id >> 8 == 0x56 ? 2 : 1; /* Arc cards have their own memory */
    for (unsigned i = 0; i < m->num_regions; i++) {
      m->regions[i].region.memory_class = i;
      m->regions[i].probed_size = m->regions[i].unallocated_size = 16ULL << 30;
    }
    return sizeof *m + m->num_regions * sizeof m->regions[0];
  }
  return -EINVAL;
}

static void answer_queries(struct drm_i915_query *q) {
  struct drm_i915_query_item *item = (void *)(uintptr_t)q->items_ptr;
  for (unsigned i = 0; i < q->num_items; i++, item++) {
    uint64_t answer[64] = {0};
    int length = answer_query(item->query_id, answer);
    if (length > 0 && item->length >= length) memcpy((void *)(uintptr_t)item->data_ptr, answer, length);
    item->length = length;
  }
}

int ioctl(int fd, unsigned long request, ...) {
  va_list arguments;
  va_start(arguments, request);
  void *arg = va_arg(arguments, void *);
  va_end(arguments);
  if (_IOC_TYPE(request) != DRM_IOCTL_BASE) return syscall(SYS_ioctl, fd, request, arg);

  switch ((unsigned)request) {
    case DRM_IOCTL_VERSION: {
      struct drm_version *v = arg;
      if (v->name) memcpy(v->name, "i915", 4);
      if (v->date) *v->date = '0';
      if (v->desc) *v->desc = '0';
      v->name_len = 4, v->date_len = v->desc_len = 1;
      break;
    }
    case DRM_IOCTL_GET_CAP:
      ((struct drm_get_cap *)arg)->value = 1;
      break;
    case DRM_IOCTL_SYNCOBJ_CREATE:
      ((struct drm_syncobj_create *)arg)->handle = next_handle++;
      break;
    case DRM_IOCTL_SYNCOBJ_HANDLE_TO_FD:
      ((struct drm_syncobj_handle *)arg)->fd = dup(fd);
      break;
    case DRM_IOCTL_PRIME_HANDLE_TO_FD:
      ((struct drm_prime_handle *)arg)->fd = dup(fd);
      break;
    case DRM_IOCTL_I915_PERF_OPEN:
      return errno = EINVAL, -1;
    case DRM_IOCTL_I915_GETPARAM: {
      drm_i915_getparam_t *p = arg;
      *p->value = get_parameter(p->param);
      break;
    }
    case DRM_IOCTL_I915_QUERY:
      answer_queries(arg);
      break;
    case DRM_IOCTL_I915_GEM_CREATE:
      ((struct drm_i915_gem_create *)arg)->handle = next_handle++;
      break;
    case DRM_IOCTL_I915_GEM_CREATE_EXT:
      ((struct drm_i915_gem_create_ext *)arg)->handle = next_handle++;
      break;
    case DRM_IOCTL_I915_GEM_USERPTR:
      ((struct drm_i915_gem_userptr *)arg)->handle = next_handle++;
      break;
    case DRM_IOCTL_I915_GEM_MMAP_OFFSET: {
      struct drm_i915_gem_mmap_offset *m = arg;
      m->offset = (uint64_t)m->handle << BUFFER_SPAN_BITS;
      break;
    }
    case DRM_IOCTL_I915_GEM_CONTEXT_CREATE:
    case DRM_IOCTL_I915_GEM_CONTEXT_CREATE_EXT:
      ((struct drm_i915_gem_context_create *)arg)->ctx_id = 1;
      break;
    case DRM_IOCTL_I915_GEM_VM_CREATE:
      ((struct drm_i915_gem_vm_control *)arg)->vm_id = 1;
      break;
    case DRM_IOCTL_I915_GEM_CONTEXT_GETPARAM: {
      struct drm_i915_gem_context_param *p = arg;
      p->value = p->param == I915_CONTEXT_PARAM_GTT_SIZE ? 1ULL << 48 : 0;
      break;
    }
    case DRM_IOCTL_I915_GEM_GET_APERTURE:
      ((struct drm_i915_gem_get_aperture *)arg)->aper_size = 1ULL << 48;
      break;
  }
  return 0;
}
