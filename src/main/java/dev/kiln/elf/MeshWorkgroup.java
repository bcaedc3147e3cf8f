package dev.kiln.elf;

/**
 * The workgroup of a task or mesh shader.
 *
 * @param size the size of a workgroup. The hardware dispatches it as one row of invocations.
 * @param sharedBytes the shared local memory per workgroup
 * @param derivativeGroup how the code groups invocations into quads; requires no driver action
 * @param readsDrawIndex whether r0.3 must contain the draw's index (extended parameter 0)
 * @param payloadBytes the size of the task payload that the code declares, a multiple of 4
 */
public record MeshWorkgroup(
    WorkgroupSize size,
    int sharedBytes,
    ComputeState.DerivativeGroup derivativeGroup,
    boolean readsDrawIndex,
    int payloadBytes) {}
