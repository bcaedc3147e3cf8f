package dev.kiln.tools.batch;

import dev.kiln.tools.glsl.SourceStage;
import dev.kiln.tools.io.ByteSource;
import java.io.IOException;

/** One stage of an OpenGL program, whose module {@link SpirvLoader} builds. */
record ProgramStage(ProgramSource program, SourceStage stage) implements ByteSource {
  @Override
  public long size() {
    return program.files().stream().mapToLong(file -> file.byteSource().size()).sum();
  }

  /** Returns the content of the program's first file. */
  @Override
  public byte[] read() throws IOException {
    return program.files().getFirst().byteSource().read();
  }
}
