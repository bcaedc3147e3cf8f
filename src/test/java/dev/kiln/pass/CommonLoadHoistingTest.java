package dev.kiln.pass;

import dev.kiln.amber.AmberAssertions;
import org.junit.jupiter.api.Test;

class CommonLoadHoistingTest {
  @Test
  void readsThroughDescriptorThatIsUniformOnlyWithinEachBranch() {
    AmberAssertions.assertPassesOnAllTargets(
        """
        #!amber
        SHADER compute shader GLSL
        #version 450
        layout(local_size_x = 4) in;
        layout(binding = 0) readonly buffer Source { uint words[]; } sources[2];
        layout(binding = 1) buffer Data { uint data[]; };
        void main() {
          uint lane = gl_LocalInvocationIndex;
          uint index = data[lane];
          uint result;
          if (index != 0) {
            result = sources[index].words[lane] + 1;
          } else {
            result = sources[index].words[lane] * 2;
          }
          data[lane] = result;
        }
        END
        BUFFER first DATA_TYPE uint32 DATA 10 20 30 40 END
        BUFFER second DATA_TYPE uint32 DATA 100 200 300 400 END
        BUFFER data DATA_TYPE uint32 DATA 0 1 0 1 END
        PIPELINE compute pipeline
          ATTACH shader
          BIND BUFFER_ARRAY first second AS storage DESCRIPTOR_SET 0 BINDING 0
          BIND BUFFER data AS storage DESCRIPTOR_SET 0 BINDING 1
        END
        RUN pipeline 1 1 1
        EXPECT data IDX 0 EQ 20 201 60 401
        """);
  }
}
