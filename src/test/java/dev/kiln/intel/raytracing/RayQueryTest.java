package dev.kiln.intel.raytracing;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.kiln.Gpu;
import dev.kiln.testing.ComputeShader;
import dev.kiln.testing.RayWorkload;
import dev.kiln.tools.exec.Descriptor;
import dev.kiln.tools.exec.ResourceBindings;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Runs compiled ray queries, and compares every field of their hits with a brute-force search. */
final class RayQueryTest {
  private static final List<Gpu> GPUS = List.of(Gpu.DG2, Gpu.LNL, Gpu.PTL);
  private static final RayWorkload WORKLOAD = new RayWorkload(true);

  private static final String ONE_QUERY =
      """
      layout(local_size_x = RAY_COUNT) in;
      void main() { traceRay(gl_LocalInvocationIndex); }
      """;

  @Test
  void findsTheClosestHitThroughADescriptor() {
    assertResults(GPUS, "scene", ONE_QUERY, 1);
  }

  @Test
  @Tag("slow")
  void interleavesTwoQueriesOnASceneAddress() {
    assertResults(
        List.of(Gpu.LNL),
        "accelerationStructureEXT(" + RayWorkload.SCENE_ADDRESS + "UL)",
        """
        layout(local_size_x = RAY_COUNT / 2) in;
        rayQueryEXT second;
        void main() {
          uint ray = 2 * gl_LocalInvocationIndex;
          rayQueryEXT first;
          initializeQuery(first, ray);
          initializeQuery(second, ray + 1);
          for (bool a = true, b = true; a || b; ) {
            a = rayQueryProceedEXT(first);
            b = rayQueryProceedEXT(second);
            if (a) processCandidate(first, ray);
            if (b) processCandidate(second, ray + 1);
          }
          writeResult(first, ray);
          writeResult(second, ray + 1);
        }
        """,
        2);
  }

  @Test
  @Tag("slow")
  void indexesQueriesAndDescriptorsPerLane() {
    assertResults(
        List.of(Gpu.DG2, Gpu.PTL),
        "scenes[nonuniformEXT(1 + ray % 2)]",
        """
        layout(local_size_x = RAY_COUNT / 3) in;
        void main() {
          uint first = 3 * gl_LocalInvocationIndex;
          rayQueryEXT all[3];
          for (int i = 0; i < 3; i++) initializeQuery(all[i], first + i);
          for (uint i = gl_LocalInvocationIndex % 3, unfinished = 7; unfinished != 0; i = (i + 1) % 3) {
            if (rayQueryProceedEXT(all[i])) {
              processCandidate(all[i], first + i);
            } else if (bitfieldExtract(unfinished, int(i), 1) != 0) {
              unfinished &= ~(1u << i);
              writeResult(all[i], first + i);
            }
          }
        }
        """,
        3);
  }

  @Test
  @Tag("slow")
  void sharesStacksBetweenQueriesThatAreNotLiveTogether() {
    assertResults(
        List.of(Gpu.PTL),
        "scene",
        """
        layout(local_size_x = 8) in;
        void main() {
          for (uint ray = 2 * gl_LocalInvocationIndex; ray < RAY_COUNT; ray += 16) {
            traceRay(ray);
            traceRay(ray + 1);
          }
        }
        """,
        1);
  }

  @Test
  void traversesABvhFromIntelsBuilder(@TempDir Path directory) throws IOException {
    var workload = new RayWorkload(false);
    var shader = new ComputeShader(RayWorkload.formatShader("scene", true) + ONE_QUERY);
    for (Gpu gpu : List.of(Gpu.LNL, Gpu.PTL)) {
      ByteBuffer bvh = workload.buildWithIntel(gpu == Gpu.PTL, directory);
      shader.runOnTargets(
          List.of(gpu),
          build -> {
            ByteBuffer results = RayWorkload.allocateResults();
            build.run(
                bindBuffers(workload, results)
                    .mapMemory(RayWorkload.SCENE_ADDRESS, bvh)
                    .bind(
                        0,
                        0,
                        Descriptor.ofScene(
                            RayWorkload.SCENE_ADDRESS + RayWorkload.INTEL_ROOT_OFFSET)));
            workload.assertResults(results, _ -> true);
          });
    }
  }

  private static void assertResults(List<Gpu> gpus, String scene, String main, int slotCount) {
    Descriptor descriptor = Descriptor.ofScene(RayWorkload.SCENE_ADDRESS);
    new ComputeShader(RayWorkload.formatShader(scene, true) + main)
        .runOnTargets(
            gpus,
            build -> {
              ByteBuffer results = RayWorkload.allocateResults();
              build.run(
                  bindBuffers(WORKLOAD, results)
                      .mapScene(RayWorkload.SCENE_ADDRESS, WORKLOAD.scene())
                      .bind(0, 0, descriptor)
                      .bind(0, 1, List.of(Descriptor.ofScene(0), descriptor, descriptor)));
              WORKLOAD.assertResults(results, _ -> true);
              int width = build.metadata().execution().simdWidth();
              assertEquals(
                  slotCount * (width == 32 ? 2 : 1), build.metadata().execution().rayStackSets());
            });
  }

  private static ResourceBindings bindBuffers(RayWorkload workload, ByteBuffer results) {
    return new ResourceBindings()
        .mapMemory(RayWorkload.RAY_ADDRESS, workload.encodeRays())
        .mapMemory(RayWorkload.RESULT_ADDRESS, results);
  }
}
