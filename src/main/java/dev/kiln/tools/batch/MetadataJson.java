package dev.kiln.tools.batch;

import com.google.gson.Gson;
import com.google.gson.GsonBuilder;
import dev.kiln.CompiledShader;
import dev.kiln.EntryPoint;
import dev.kiln.elf.Device;
import dev.kiln.elf.Kernel;
import dev.kiln.elf.Metadata;
import dev.kiln.elf.StageState;
import org.jspecify.annotations.Nullable;

/** A shader's metadata as JSON, under the names of the records in {@code dev.kiln.elf}. */
final class MetadataJson {
  private static final int VERSION = 1;
  private static final Gson GSON = new GsonBuilder().setPrettyPrinting().create();

  record Document(
      int version,
      String entry,
      StageState.Kind stage,
      Device device,
      Metadata metadata,
      @Nullable Metadata wideMetadata) {}

  private MetadataJson() {}

  static String formatMetadata(CompiledShader shader) {
    EntryPoint entry = shader.entryPoint();
    Kernel wideKernel = shader.kernels().getFirst().wideKernel();
    return GSON.toJson(
            new Document(
                VERSION,
                entry.name(),
                entry.stage(),
                shader.device(),
                shader.metadata(),
                wideKernel == null ? null : wideKernel.metadata()))
        + "\n";
  }
}
