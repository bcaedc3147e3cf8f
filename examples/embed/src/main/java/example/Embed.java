package example;

import dev.kiln.CompileException;
import dev.kiln.CompileOptions;
import dev.kiln.CompiledShader;
import dev.kiln.Compiler;
import dev.kiln.Gpu;
import dev.kiln.elf.ZeKernel;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;

/** Compiles a shader as a runtime would: warmed up, and within limits of time and memory. */
public final class Embed {
  /** Vulkan's deviceID for an Arc A770. */
  private static final int DEVICE_ID = 0x56a0;

  private Embed() {}

  public static void main(String[] arguments) throws IOException {
    Gpu gpu = Gpu.ofPciId(DEVICE_ID).orElseThrow();
    CompileOptions options = CompileOptions.of(gpu).withTimeout(Duration.ofSeconds(30));
    try (Compiler compiler = new Compiler()) {
      compiler.limitMemory(256 << 20);
      compiler.warmUp(gpu, Duration.ofMillis(500));
      CompiledShader shader = compiler.compile(Files.readAllBytes(Path.of(arguments[0])), options);
      System.out.printf(
          "%s shader for %s: SIMD%d, %d bytes of code%n",
          shader.metadata().stage().kind(),
          gpu.shortName(),
          shader.metadata().execution().simdWidth(),
          shader.code().length);
      shader.metadata().bindings().forEach(System.out::println);
      ZeKernel kernel = shader.binary().kernels().getFirst().zeInfo();
      if (kernel != null) {
        kernel.arguments().forEach(each -> System.out.println("Level Zero argument: " + each));
      }
    } catch (CompileException e) {
      System.err.printf("%s at word %d: %s%n", e.kind(), e.wordOffset(), e.getMessage());
      System.exit(1);
    }
  }
}
