package dev.kiln.tools.batch;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.kiln.CompiledShader;
import dev.kiln.Explanation;
import dev.kiln.Gpu;
import dev.kiln.elf.Kernel;
import dev.kiln.elf.Metadata;
import dev.kiln.tools.batch.KernelStatistics.Provenance;
import dev.kiln.tools.report.ShaderPage;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * The result of one compilation, independent of its output name.
 *
 * @param explanation null unless an output format needs it
 * @param ir null unless the IR output format is requested
 */
record CompileResult(
    Gpu gpu,
    CompiledShader shader,
    @Nullable Explanation explanation,
    @Nullable String ir,
    Provenance provenance,
    long micros) {
  CompileResult asDuplicate() {
    return new CompileResult(gpu, shader, explanation, ir, Provenance.DUPLICATE, 0);
  }

  byte[] renderOutput(OutputFormat format, String name) {
    return switch (format) {
      case ELF -> shader.elf();
      case BIN -> shader.code();
      case ASM -> requireNonNull(explanation).listing().getBytes(UTF_8);
      case IR -> requireNonNull(ir).getBytes(UTF_8);
      case JSON -> MetadataJson.formatMetadata(shader).getBytes(UTF_8);
      case HTML -> ShaderPage.renderHtml(name, gpu, requireNonNull(explanation)).getBytes(UTF_8);
    };
  }

  KernelStatistics toStatistics(Path input) {
    return toStatistics(input, shader.kernels().getFirst(), micros);
  }

  private KernelStatistics toStatistics(Path input, Kernel kernel, long compileMicros) {
    Metadata metadata = requireNonNull(kernel.metadata());
    Kernel wideKernel = kernel.wideKernel();
    return new KernelStatistics(
        input,
        gpu,
        metadata.execution().simdWidth(),
        metadata.execution().registers(),
        metadata.statistics(),
        provenance,
        compileMicros,
        wideKernel == null ? null : toStatistics(input, wideKernel, 0));
  }
}
