package dev.kiln.runtime.backend;

import java.lang.foreign.MemorySegment;

/**
 * Memory that both the host and the device can access.
 *
 * @param memory the host's view
 * @param address the device's address
 */
public record Allocation(MemorySegment memory, long address) {}
