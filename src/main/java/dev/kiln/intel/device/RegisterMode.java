package dev.kiln.intel.device;

/**
 * One way to divide an EU's register file among its threads.
 *
 * @param registerCount the number of general registers of each thread
 * @param threadsPerEu the number of threads that are resident on an EU at once
 * @param tokenCount the number of scoreboard tokens (SBIDs) of each thread
 * @param maxNarrowWorkgroupSize the most invocations that Intel's driver accepts in a workgroup at
 *     SIMD8 or SIMD16. At SIMD32 it accepts 1,024 in every mode.
 */
public record RegisterMode(
    int registerCount, int threadsPerEu, int tokenCount, int maxNarrowWorkgroupSize) {}
