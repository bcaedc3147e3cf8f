package dev.kiln.intel;

/**
 * The SIMD width of a shader's widest kernel, with the reason for it.
 *
 * @param rejectedPressure for a reason that concerns pressure, the peak number of live registers at
 *     twice the width; otherwise 0. Fragmentation can reject a peak just below the budget.
 * @param rejectedBudget the registers that were available at twice the width, or 0 likewise
 */
public record WidthChoice(
    int simdWidth, WidthReason reason, int rejectedPressure, int rejectedBudget) {}
