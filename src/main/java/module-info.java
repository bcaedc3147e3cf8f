/**
 * A compiler from SPIR-V to Intel GPU machine code, and a simulator for that code. The entry point
 * is {@link dev.kiln.Compiler}.
 */
module dev.kiln {
  requires it.unimi.dsi.fastutil.core;
  requires org.snakeyaml.engine;
  requires static org.jspecify;

  // Used if the JVM is started with --add-modules jdk.incubator.vector.
  requires static jdk.incubator.vector;

  exports dev.kiln;
  exports dev.kiln.elf;
  exports dev.kiln.image;
  exports dev.kiln.runtime;
  exports dev.kiln.sim;
  exports dev.kiln.state;
}
