package dev.kiln.sim;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.kiln.Gpu;
import dev.kiln.testing.ComputeShader;
import dev.kiln.testing.ExternalTools;
import dev.kiln.testing.RayWorkload;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Runs Mesa's code for a ray query on a BVH from Intel's builder. Kiln provides neither. */
final class RayTracingCalibrationTest {
  /** Mesa's acceleration structures have a header of this size before the root node. */
  private static final int MESA_HEADER_BYTES = 256;

  /** Its two dwords are equal, so it can fill the payload wherever Mesa pushes it. */
  private static final long GLOBALS_ADDRESS = 0x100_0000_0100L;

  private static final int PAYLOAD_REGISTER_COUNT = 4;

  @ParameterizedTest
  @EnumSource(names = {"DG2", "LNL", "PTL"})
  void findsTheHitsOfABruteForceSearch(Gpu gpu, @TempDir Path directory) throws IOException {
    var workload = new RayWorkload(false);
    var device = new Device(gpu.architecture());
    ByteBuffer results = RayWorkload.allocateResults();
    device
        .memory()
        .map(RayWorkload.SCENE_ADDRESS, workload.buildWithIntel(gpu == Gpu.PTL, directory));
    device.memory().map(RayWorkload.RAY_ADDRESS, workload.encodeRays());
    device.memory().map(RayWorkload.RESULT_ADDRESS, results);
    mapGlobals(device);
    ExternalTools.MesaKernel kernel = compileWithMesa(gpu, directory);
    Program program =
        Program.decode(
            gpu.architecture(), kernel.readRegisterCount(), Files.readAllBytes(kernel.binary()));
    var group = new EuThreadGroup(device, program, 1, 0, 1 << 16);
    for (int dword = 0; dword < PAYLOAD_REGISTER_COUNT * gpu.minimumSimd(); dword++) {
      group.thread(0).setDword(1, dword, (int) GLOBALS_ADDRESS);
    }
    group.thread(0).enableChannels(kernel.simd());
    group.run();
    workload.assertResults(results, RayTracingCalibrationTest::isComputedByMesa);
  }

  /**
   * Mesa's code differs from the specification in three fields. The object ray of the closest hit
   * is that of the last instance visited. The vertices are those of the first triangle of a quad.
   * The primitive of a hit that was just generated is read with the previous hit's leaf type.
   */
  private static boolean isComputedByMesa(int index) {
    boolean isObjectRay = index >= RayWorkload.OBJECT_RAY && index < RayWorkload.OBJECT_TO_WORLD;
    boolean isVertex =
        index < RayWorkload.HAS_HIT && index % RayWorkload.HIT_SIZE >= RayWorkload.VERTICES;
    return !isObjectRay && !isVertex && index != RayWorkload.AFTER_COMMIT + RayWorkload.PRIMITIVE;
  }

  private static ExternalTools.MesaKernel compileWithMesa(Gpu gpu, Path directory)
      throws IOException {
    long scene = RayWorkload.SCENE_ADDRESS + RayWorkload.INTEL_ROOT_OFFSET - MESA_HEADER_BYTES;
    String source =
        RayWorkload.formatShader("accelerationStructureEXT(" + scene + "UL)", false)
            + """
            layout(local_size_x = 32) in;
            void main() {
              uint laneCount = subgroupBallotBitCount(subgroupBallot(true));
              for (uint ray = gl_SubgroupInvocationID; ray < RAY_COUNT; ray += laneCount) traceRay(ray);
            }
            """;
    byte[] spirv =
        new ComputeShader("#extension GL_KHR_shader_subgroup_ballot : require\n" + source).spirv();
    List<ExternalTools.MesaKernel> kernels =
        ExternalTools.dumpMesaKernels(
            gpu.shortName(), List.of(Files.write(directory.resolve("rays.spv"), spirv)));
    assertEquals(1, kernels.size());
    return kernels.getFirst();
  }

  /** Mesa reads the globals of lanes 16 to 31 from 128 bytes after the first, as Kiln does. */
  private static void mapGlobals(Device device) {
    long allocated = RayStacks.allocate(device, 2);
    ByteBuffer globals = OpenClKernels.createBuffer(new int[64]);
    while (globals.hasRemaining()) {
      globals.putLong(device.memory().space().read(allocated + globals.position(), Long.BYTES));
    }
    device.memory().map(GLOBALS_ADDRESS, globals.rewind());
  }
}
