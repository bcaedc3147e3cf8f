/* Buffers, which are ranges of one sparse in-memory file, and the GPU's address space. There is one address space,
 * however many the driver creates. */
#include "fake_gpu.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { BUFFER_SPAN_BITS = 34 };

int memory_file;
struct mapping *mappings;
unsigned mapping_count;

bool create_memory(void) {
  memory_file = memfd_create("fake-gpu", MFD_CLOEXEC);
  return memory_file >= 0 && !ftruncate(memory_file, 1LL << 62);
}

uint64_t get_file_offset(uint32_t handle) { return (uint64_t)handle << BUFFER_SPAN_BITS; }

void free_buffer(uint32_t handle) {
  fallocate(memory_file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, get_file_offset(handle), 1LL << BUFFER_SPAN_BITS);
}

void *resolve_address(uint64_t address, uint64_t size) {
  address = truncate_address(address);
  for (struct mapping *m = mappings; m < mappings + mapping_count; m++)
    if (address >= m->address && address + size <= m->address + m->size) return m->host + (address - m->address);
  raise_fault("page fault: %lu bytes at address %#lx are not bound", size, address);
}

static void unbind_range(uint64_t address, uint64_t size) {
  for (unsigned i = mapping_count; i-- > 0;) {
    struct mapping *m = &mappings[i];
    if (m->address >= address + size || m->address + m->size <= address) continue;
    if (m->owns_host) munmap(m->host, m->size);
    *m = mappings[--mapping_count];
  }
}

static bool is_bound(uint64_t address, uint64_t size) {
  for (struct mapping *m = mappings; m < mappings + mapping_count; m++)
    if (m->address < address + size && address < m->address + m->size) return true;
  return false;
}

int bind_range(const struct drm_xe_vm_bind_op *op) {
  struct mapping m = {.address = truncate_address(op->addr), .size = op->range};
  if (op->op == DRM_XE_VM_BIND_OP_PREFETCH) return 0;
  if (is_bound(m.address, m.size)) {
    wait_for_simulator();
    unbind_range(m.address, m.size);
  }
  if (op->op == DRM_XE_VM_BIND_OP_MAP_USERPTR) {
    m.host = (uint8_t *)op->userptr;
  } else if (op->op == DRM_XE_VM_BIND_OP_MAP && op->obj) {
    uint64_t offset = get_file_offset(op->obj) + op->obj_offset;
    m.host = mmap(NULL, m.size, PROT_READ | PROT_WRITE, MAP_SHARED, memory_file, offset);
    m.owns_host = true;
  }
  if (m.host == MAP_FAILED) return ENOMEM;
  if (!m.host) return 0;
  mappings = reallocarray(mappings, mapping_count + 1, sizeof *mappings);
  mappings[mapping_count++] = m;
  return 0;
}
