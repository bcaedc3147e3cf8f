package dev.kiln.memory;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/**
 * Allocates native memory that is freed by {@link #freeAll}, or else when the allocator is garbage
 * collected. An owner must stay reachable for as long as it uses an address.
 */
final class NativeAllocator {
  private static final int CACHE_LINE_BYTES = 64;

  private final Allocations allocations = new Allocations();

  // An automatic arena runs the cleanup action on the JDK's cleaner thread. A separate Cleaner
  // would start a thread, and the library guarantees that it starts none.
  private final Arena lifetime = Arena.ofAuto();

  NativeAllocator() {
    Allocations captured = allocations;
    var _ = MemorySegment.NULL.reinterpret(lifetime, _ -> captured.freeAll());
  }

  /** Returns the address of {@code byteCount} zeroed bytes, aligned to a cache line. */
  long allocate(long byteCount) {
    return allocations.allocate(byteCount);
  }

  /** Frees every allocation. The allocator stays usable. */
  void freeAll() {
    allocations.freeAll();
  }

  /** The state that the cleanup action needs, which must not refer to the allocator. */
  private static final class Allocations {
    private @Nullable Arena arena;

    @SuppressWarnings("MustBeClosedChecker") // freeAll closes the arena
    synchronized long allocate(long byteCount) {
      if (arena == null) {
        arena = Arena.ofShared();
      }
      return arena.allocate(byteCount, CACHE_LINE_BYTES).address();
    }

    synchronized void freeAll() {
      if (arena != null) {
        arena.close();
        arena = null;
      }
    }
  }
}
