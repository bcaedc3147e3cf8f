package dev.kiln.testing;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.kiln.testing.ExternalTools.MesaKernel;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;

class ExternalToolsTest {
  @Test
  void decodesMesaDumpsWithIga() {
    List<Path> shaders = ExternalTools.sampleShaders("vkquake", 2);
    List<MesaKernel> kernels = ExternalTools.dumpMesaKernels("tgl", shaders);
    assertEquals(shaders, kernels.stream().map(MesaKernel::shader).distinct().toList());
    for (MesaKernel kernel : kernels) {
      assertTrue(
          ExternalTools.run("iga64", "-d", "-p=xe", kernel.binary())
              .assertSuccess()
              .out()
              .contains("EOT"));
    }
  }
}
