package dev.kiln.bench;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import dev.kiln.bench.ShaderSet.Shader;
import dev.kiln.testing.FossilizeArchive;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * {@code PackFossilize DIRECTORY FILE.foz} writes an archive with one pipeline per shader, to
 * benchmark the Fossilize reader.
 */
public final class PackFossilize {
  private PackFossilize() {}

  public static void main(String[] arguments) throws IOException {
    FossilizeArchive archive = new FossilizeArchive();
    // Odd hashes, so that every entry is deflated.
    int hash = 1;
    for (Shader shader : ShaderSet.readDirectory(arguments[0], "tgl").shaders()) {
      archive.addModule(hash, shader.spirv().toArray(JAVA_BYTE));
      String stage =
          FossilizeArchive.formatStage(1 << shader.options().entryStage().ordinal(), hash, "")
              .replace("'main'", "'" + shader.options().entryName() + "'");
      archive.addGraphicsPipeline(hash, "'stages':[" + stage + "]");
      hash += 2;
    }
    Files.write(Path.of(arguments[1]), archive.toByteArray());
  }
}
