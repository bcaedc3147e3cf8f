/* Execution queues, and the thread that acts as the GPU. A submission returns at once and runs on that thread. */
#include "fake_gpu.h"

#include <errno.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { POLL_NANOSECONDS = 500000, STACK_BYTES = 16 << 20 };

struct submission {
  struct submission *next;
  uint64_t address;
  bool is_started;
  unsigned sync_count;
  struct drm_xe_sync syncs[];
};

struct queue {
  struct streamer streamer;
  struct submission *first, *last;
  bool is_banned;
};

pthread_mutex_t device_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t state_changed = PTHREAD_COND_INITIALIZER;
static struct queue **queues; /* indexed by ID - 1 */
static unsigned queue_count;
static bool is_started, is_simulating, is_exiting;
static jmp_buf fault_handler;

static struct queue *find_queue(uint32_t id) { return id - 1 < queue_count ? queues[id - 1] : NULL; }

/* Nothing signals a write by the CPU to a semaphore or a fence, so waits for those poll. */
static void wait_for_poll_interval(void) {
  struct timespec deadline;
  clock_gettime(CLOCK_MONOTONIC, &deadline);
  deadline.tv_nsec += POLL_NANOSECONDS;
  deadline.tv_sec += deadline.tv_nsec / 1000000000;
  deadline.tv_nsec %= 1000000000;
  pthread_cond_clockwait(&state_changed, &device_lock, CLOCK_MONOTONIC, &deadline);
}

void raise_fault(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  fputs("fake-gpu: ", stderr);
  vfprintf(stderr, format, arguments);
  fputc('\n', stderr);
  va_end(arguments);
  longjmp(fault_handler, 1);
}

void signal_fences(const struct drm_xe_sync *syncs, unsigned count, bool has_gpu_addresses) {
  for (const struct drm_xe_sync *sync = syncs; sync < syncs + count; sync++)
    if (sync->type == DRM_XE_SYNC_TYPE_USER_FENCE && sync->addr)
      *(uint64_t *)(has_gpu_addresses ? resolve_address(sync->addr, 8) : (void *)sync->addr) = sync->timeline_value;
}

void wait_for_simulator(void) {
  while (is_simulating && !is_exiting) pthread_cond_wait(&state_changed, &device_lock);
}

void run_walker(const struct pipeline_state *state, const uint32_t *command, unsigned length) {
  unsigned range_count = mapping_count;
  struct mapping *ranges = memcpy(malloc(range_count * sizeof *ranges), mappings, range_count * sizeof *ranges);
  is_simulating = true;
  pthread_mutex_unlock(&device_lock);
  bool succeeded = simulate_walker(state, command, length, ranges, range_count);
  pthread_mutex_lock(&device_lock);
  is_simulating = false;
  pthread_cond_broadcast(&state_changed);
  free(ranges);
  if (!succeeded) raise_fault("the dispatch failed, so the device is lost");
}

static void remove_submission(struct queue *queue) {
  struct submission *submission = queue->first;
  queue->first = submission->next;
  free(submission);
  pthread_cond_broadcast(&state_changed);
}

/* Returns false if the first submission of `queue` is blocked. A banned queue signals no fence. */
static bool advance_queue(struct queue *queue) {
  if (setjmp(fault_handler)) queue->is_banned = true;
  struct submission *submission = queue->first;
  if (!queue->is_banned) {
    if (!submission->is_started) queue->streamer.address = submission->address;
    submission->is_started = true;
    if (!execute_batch(&queue->streamer)) return false;
    signal_fences(submission->syncs, submission->sync_count, true);
  }
  remove_submission(queue);
  return true;
}

static void *run_gpu_thread(void *unused) {
  pthread_mutex_lock(&device_lock);
  for (;;) {
    bool has_work = false, has_advanced = false;
    for (unsigned i = 0; i < queue_count && !is_exiting; i++) {
      if (!queues[i]->first) continue;
      has_work = true;
      has_advanced |= advance_queue(queues[i]);
    }
    if (!has_work)
      pthread_cond_wait(&state_changed, &device_lock);
    else if (!has_advanced)
      wait_for_poll_interval();
  }
  return unused;
}

/* The driver's exit handlers wait for pending work, which a JVM that is shutting down never finishes. */
static void ban_busy_queues(void) {
  pthread_mutex_lock(&device_lock);
  is_exiting = true;
  for (unsigned i = 0; i < queue_count; i++) queues[i]->is_banned |= queues[i]->first != NULL;
  pthread_cond_broadcast(&state_changed);
  pthread_mutex_unlock(&device_lock);
}

static bool start_gpu_thread(void) {
  pthread_attr_t attributes;
  pthread_t thread;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, STACK_BYTES);
  is_started = !pthread_create(&thread, &attributes, run_gpu_thread, NULL) && !atexit(ban_busy_queues);
  pthread_attr_destroy(&attributes);
  return is_started;
}

int create_queue(struct drm_xe_exec_queue_create *request) {
  queues = reallocarray(queues, queue_count + 1, sizeof *queues);
  queues[queue_count++] = calloc(1, sizeof **queues);
  request->exec_queue_id = queue_count;
  return 0;
}

int destroy_queue(const struct drm_xe_exec_queue_destroy *request) {
  struct queue *queue = find_queue(request->exec_queue_id);
  if (!queue) return ENOENT;
  queue->is_banned = true;
  return 0;
}

int get_queue_property(struct drm_xe_exec_queue_get_property *request) {
  struct queue *queue = find_queue(request->exec_queue_id);
  if (!queue) return ENOENT;
  if (request->property != DRM_XE_EXEC_QUEUE_GET_PROPERTY_BAN) return EINVAL;
  request->value = queue->is_banned;
  return 0;
}

int submit_batch(const struct drm_xe_exec *request) {
  struct queue *queue = find_queue(request->exec_queue_id);
  if (!queue) return ENOENT;
  if (queue->is_banned |= is_exiting) return ECANCELED;
  if (!is_started && !start_gpu_thread()) return ENOMEM;
  size_t sync_bytes = request->num_syncs * sizeof(struct drm_xe_sync);
  struct submission *submission = malloc(sizeof *submission + sync_bytes);
  *submission = (struct submission){.address = request->address, .sync_count = request->num_syncs};
  memcpy(submission->syncs, (void *)request->syncs, sync_bytes);
  *(queue->first ? &queue->last->next : &queue->first) = submission;
  queue->last = submission;
  pthread_cond_broadcast(&state_changed);
  return 0;
}

static bool is_fence_signaled(const struct drm_xe_wait_user_fence *fence) {
  uint64_t actual = *(volatile uint64_t *)fence->addr & fence->mask, expected = fence->value & fence->mask;
  switch (fence->op) {
    case DRM_XE_UFENCE_WAIT_OP_EQ:
      return actual == expected;
    case DRM_XE_UFENCE_WAIT_OP_NEQ:
      return actual != expected;
    case DRM_XE_UFENCE_WAIT_OP_GT:
      return actual > expected;
    case DRM_XE_UFENCE_WAIT_OP_GTE:
      return actual >= expected;
    case DRM_XE_UFENCE_WAIT_OP_LT:
      return actual < expected;
    default:
      return actual <= expected;
  }
}

int wait_for_fence(const struct drm_xe_wait_user_fence *request) {
  const struct queue *queue = find_queue(request->exec_queue_id);
  uint64_t start = read_nanoseconds();
  while (!is_fence_signaled(request)) {
    if (queue ? queue->is_banned : is_exiting) return EIO;
    /* A negative timeout is infinite. */
    if (read_nanoseconds() - start >= (uint64_t)request->timeout) return ETIME;
    wait_for_poll_interval();
  }
  return 0;
}
