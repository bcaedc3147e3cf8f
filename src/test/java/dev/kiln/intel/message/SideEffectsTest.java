package dev.kiln.intel.message;

import static dev.kiln.amber.AmberAssertions.assertPasses;
import static dev.kiln.amber.AmberAssertions.assertPassesOnAllTargets;

import dev.kiln.CompileOptions;
import dev.kiln.Gpu;
import java.util.List;
import org.junit.jupiter.api.Test;

class SideEffectsTest {
  /** An odd framebuffer size creates helper lanes along two edges, and demotion creates more. */
  @Test
  void restrictsHelperLaneWritesToPrivateArrays() {
    assertPassesOnAllTargets(
        """
        #!amber
        SHADER vertex corners PASSTHROUGH
        SHADER fragment counter GLSL
        #version 460
        #extension GL_EXT_demote_to_helper_invocation : require
        #extension GL_EXT_shader_atomic_float : require
        #extension GL_ARB_fragment_shader_interlock : require
        layout(binding = 0) buffer Counts { uint counts[3]; float total; float slopes[]; };
        layout(location = 0) out vec4 color;
        void main() {
          ivec2 at = ivec2(gl_FragCoord.xy);
          float own[80];
          for (uint i = 0; i < counts[2]; i++) own[i] = at.x * i;
          if (at.x == 1) demote;
          atomicAdd(counts[0], 1);
          atomicAdd(total, 0.5);
          slopes[at.y * 5 + at.x] = dFdxFine(own[counts[2] - 1]);
          beginInvocationInterlockARB();
          atomicAdd(counts[1], at.x);
          endInvocationInterlockARB();
          color = vec4(1);
        }
        END
        BUFFER counts DATA_TYPE uint32 DATA 0 0 8 0  0 0 0 0 0  0 0 0 0 0  0 0 0 0 0  0 0 0 0 0 END
        BUFFER frame FORMAT R8G8B8A8_UNORM
        PIPELINE graphics draw
          ATTACH corners
          ATTACH counter
          FRAMEBUFFER_SIZE 5 3
          BIND BUFFER frame AS color LOCATION 0
          BIND BUFFER counts AS storage DESCRIPTOR_SET 0 BINDING 0
        END
        RUN draw DRAW_RECT POS 0 0 SIZE 5 3
        # 0x40c00000 is 6.0 and 0x40e00000 is 7.0.
        EXPECT counts IDX 0 EQ 12 27 8 0x40c00000
        EXPECT counts IDX 56 EQ 0x40e00000 0 0x40e00000 0x40e00000 0x40e00000 0
        """);
  }

  @Test
  void reducesSimdWidthUntilPrivateArraysFitInScratch() {
    assertPrivateArrayRoundTrip(64, 3000);
  }

  @Test
  void allocatesNoScratchForUndispatchedLanes() {
    assertPrivateArrayRoundTrip(3, 20_000);
  }

  private static void assertPrivateArrayRoundTrip(int invocationCount, int length) {
    assertPasses(
        """
        #!amber
        SHADER compute large GLSL
        #version 460
        layout(local_size_x = %1$d) in;
        layout(binding = 0) buffer Words { uint words[]; };
        void main() {
          uint own[%2$d + 1], i = gl_LocalInvocationIndex;
          own[words[i]] = i;
          words[i] = own[%2$d];
        }
        END
        BUFFER words DATA_TYPE uint32 SIZE %1$d FILL %2$d
        PIPELINE compute run
          ATTACH large
          BIND BUFFER words AS storage DESCRIPTOR_SET 0 BINDING 0
        END
        RUN run 1 1 1
        EXPECT words IDX 0 EQ 0 1 2
        """
            .formatted(invocationCount, length),
        CompileOptions.of(Gpu.LNL));
  }

  @Test
  void boundsChecksRobustAccesses() {
    String script =
        """
        #!amber
        SHADER compute past GLSL
        #version 460
        #extension GL_EXT_shader_atomic_int64 : require
        #extension GL_ARB_gpu_shader_int64 : require
        layout(local_size_x = 8) in;
        layout(binding = 0) buffer Wide { uint64_t wide[]; };
        layout(binding = 1) buffer Words { uint words[]; };
        void main() {
          uint i = gl_LocalInvocationIndex;
          words[i + 4] = words[i + 6] + uint(atomicAdd(wide[i], 1ul << 32));
        }
        END
        BUFFER wide DATA_TYPE uint32 DATA 1 0 2 0 3 0 4 0 END
        BUFFER words DATA_TYPE uint32 DATA 0 0 0 0 0 0 10 20 30 40 END
        PIPELINE compute run
          ATTACH past
          BIND BUFFER wide AS storage DESCRIPTOR_SET 0 BINDING 0 DESCRIPTOR_RANGE 24
          BIND BUFFER words AS storage DESCRIPTOR_SET 0 BINDING 1 DESCRIPTOR_RANGE 32
        END
        RUN run 1 1 1
        EXPECT wide IDX 0 EQ 1 1 2 1 3 1 4 0
        EXPECT words IDX 16 EQ 11 22 3 0 30 40
        """;
    for (Gpu gpu : List.of(Gpu.TGL, Gpu.DG2, Gpu.LNL)) {
      assertPasses(script, CompileOptions.of(gpu).withRobustAccess(true));
    }
  }
}
