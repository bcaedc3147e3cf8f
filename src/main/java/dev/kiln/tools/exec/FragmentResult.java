package dev.kiln.tools.exec;

/**
 * The result of one fragment invocation.
 *
 * @param alive false for a helper, discarded or demoted invocation
 * @param outputs the colors by location, and any depth, stencil and sample mask
 */
public record FragmentResult(boolean alive, Varyings outputs) {}
