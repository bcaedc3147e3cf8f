/* A stand-in for the xe kernel driver and its GPU, which Intel's Level Zero driver runs on. */
#pragma once
#define _GNU_SOURCE
#include <drm/xe_drm.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

enum { CLOCK_HZ = 19200000, GENERAL_REGISTER_COUNT = 16 };
enum generation { XE_LP, XE_HPG, XE2, XE3 };

struct model {
  const char *name;
  enum generation generation;
  uint16_t pci_id, revision;
  uint16_t ip_version[3]; /* zero where the kernel reports none */
  uint32_t slices, subslices, eus_per_subslice, threads_per_eu, shared_kib;
  bool discrete;
};

/* A range of GPU addresses that the driver has bound, and the same bytes in this process. */
struct mapping {
  uint64_t address, size;
  uint8_t *host;
  bool owns_host;
};

/* The state that a walker depends on. StreamerState.java has the same fields in the same order. */
struct pipeline_state {
  uint64_t general_base, surface_base, dynamic_base, indirect_base, instruction_base, bindless_base;
  uint64_t binding_table_base;
  uint64_t descriptor_table; /* Xe-LP: the offset of the interface descriptors */
  uint64_t scratch;          /* dword 1 of MEDIA_VFE_STATE or CFE_STATE */
  uint64_t compute_mode;     /* the low half of dword 1 of STATE_COMPUTE_MODE */
};

/* The command streamer of one queue. Its state persists from one batch to the next. */
struct streamer {
  uint64_t address, return_address; /* return_address is zero in a first-level batch */
  uint64_t reset_time;              /* nonzero while the current walker hangs */
  uint64_t registers[GENERAL_REGISTER_COUNT];
  struct pipeline_state state;
};

/* Guards all state. The GPU thread releases it only to wait and to run the simulator. */
extern pthread_mutex_t device_lock;

/* model.c */
extern struct model model;
void select_model(void);
int answer_query(struct drm_xe_device_query *query);
uint64_t read_nanoseconds(void);
uint64_t read_timestamp(void);

/* memory.c */
extern int memory_file;
extern struct mapping *mappings;
extern unsigned mapping_count;
bool create_memory(void);
uint64_t get_file_offset(uint32_t handle);
void free_buffer(uint32_t handle);
int bind_range(const struct drm_xe_vm_bind_op *op);
/* Returns the `size` bytes at a GPU address, or raises a fault if they are not bound. */
void *resolve_address(uint64_t address, uint64_t size);

/* queue.c. A function that returns an int returns 0 or an error number. */
int create_queue(struct drm_xe_exec_queue_create *request);
int destroy_queue(const struct drm_xe_exec_queue_destroy *request);
int get_queue_property(struct drm_xe_exec_queue_get_property *request);
int submit_batch(const struct drm_xe_exec *request);
int wait_for_fence(const struct drm_xe_wait_user_fence *request);
void signal_fences(const struct drm_xe_sync *syncs, unsigned count, bool has_gpu_addresses);
/* Waits until the simulator is not accessing memory. */
void wait_for_simulator(void);
/* Runs the simulator with device_lock released. */
void run_walker(const struct pipeline_state *state, const uint32_t *command, unsigned length);
/* On the GPU thread: prints the message, abandons the batch and bans its queue, as a GPU reset does. */
_Noreturn void raise_fault(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* batch.c. Returns false if the batch is blocked; a later call resumes it. */
bool execute_batch(struct streamer *streamer);

/* registers.c */
uint32_t read_register(const struct streamer *streamer, uint32_t offset);
void write_register(struct streamer *streamer, uint32_t offset, uint32_t value);
void execute_math(struct streamer *streamer, const uint32_t *instructions, unsigned count);

/* copy_engine.c */
void copy_block(const uint32_t *command);
void copy_memory(const uint32_t *command);
void fill_block(const uint32_t *command);

/* simulator.c. Prints the cause and returns false if the dispatch fails. */
bool simulate_walker(const struct pipeline_state *state, const uint32_t *command, unsigned length,
                     const struct mapping *ranges, unsigned range_count);

static inline uint32_t get_bits(uint32_t word, int high, int low) {
  return word >> low & (uint32_t)((2ULL << (high - low)) - 1);
}

static inline uint64_t get_qword(const uint32_t *words) { return words[0] | (uint64_t)words[1] << 32; }

/* GPU addresses have 48 bits; the driver often sign-extends them. */
static inline uint64_t truncate_address(uint64_t address) { return address & ((1ULL << 48) - 1); }
