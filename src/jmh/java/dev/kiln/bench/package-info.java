/** Benchmarks, and the programs that measure the other figures in docs/performance.md. */
package dev.kiln.bench;
