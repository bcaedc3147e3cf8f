package dev.kiln.intel.stage;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.kiln.CompileException;
import dev.kiln.CompileOptions;
import dev.kiln.CompiledShader;
import dev.kiln.Compiler;
import dev.kiln.Gpu;
import dev.kiln.StageSource;
import dev.kiln.amber.AmberAssertions;
import dev.kiln.elf.Attribute;
import dev.kiln.elf.FragmentState;
import dev.kiln.testing.Command;
import dev.kiln.testing.HeapAllocation;
import dev.kiln.testing.TestShaders;
import dev.kiln.tools.exec.BuiltInVariable;
import dev.kiln.tools.exec.ExecutableShader;
import dev.kiln.tools.exec.Meshlet;
import dev.kiln.tools.exec.Primitive;
import dev.kiln.tools.exec.ResourceBindings;
import dev.kiln.tools.exec.VaryingComponent;
import dev.kiln.tools.exec.Varyings;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Runs task and mesh shaders in the simulator, and compares them with results computed in Java. */
class MeshShadingTest {
  private static final String HEADER =
      """
      #extension GL_EXT_mesh_shader : require
      #extension GL_EXT_shader_explicit_arithmetic_types : require
      #extension GL_EXT_fragment_shading_rate : require
      #define LOCAL gl_LocalInvocationIndex
      """;

  private static final List<CompileOptions> OPTIONS =
      StageTestHarness.createOptionsPerWidth().stream()
          .filter(options -> options.gpu() != Gpu.TGL)
          .toList();

  @Test
  void derivesWorkgroupIdsFromLinearIndex() {
    runTask(
        """
        layout(local_size_x = 1) in;
        struct P { uvec3 id; uvec3 count; uint draw; };
        taskPayloadSharedEXT P p;
        void main() {
          p = P(gl_WorkGroupID, gl_NumWorkGroups, gl_DrawID);
          EmitMeshTasksEXT(gl_WorkGroupID.x, 300u, gl_WorkGroupID.y);
        }
        """,
        task -> {
          List<Varyings> tasks =
              task.shade(
                  new ResourceBindings(), createLaunch(7, 3, 2).set(BuiltInVariable.DRAW_INDEX, 9));
          assertEquals(42, tasks.size());
          for (int i = 0; i < tasks.size(); i++) {
            int x = i % 7;
            int y = i / 7 % 3;
            assertArrayEquals(
                new int[] {x, y, i / 21, 7, 3, 2, 9},
                getAll(tasks.get(i), BuiltInVariable.TASK_PAYLOAD, 7));
            assertArrayEquals(
                x * y == 0 ? new int[3] : new int[] {x, 300, y},
                getAll(tasks.get(i), BuiltInVariable.WORKGROUP_COUNT, 3));
          }
        });
  }

  @Test
  void endsInvocationAtEmitMeshTasksInCalledFunction() {
    runTask(
        """
        layout(local_size_x = 40) in;
        taskPayloadSharedEXT uint p[41];
        void emitIfOdd() { if (gl_WorkGroupID.x == 1u) EmitMeshTasksEXT(5u + LOCAL, 1u, 1u); }
        void main() {
          p[LOCAL + 1u] = LOCAL;
          emitIfOdd();
          p[LOCAL + 1u] += 100u;
          if (gl_WorkGroupID.x == 0u) EmitMeshTasksEXT(2u + LOCAL, 3u, 4u);
        }
        """,
        task -> {
          List<Varyings> tasks = task.shade(new ResourceBindings(), createLaunch(3, 1, 1));
          int[][] counts = {{2, 3, 4}, {5, 1, 1}, {0, 0, 0}};
          for (int i = 0; i < counts.length; i++) {
            assertArrayEquals(counts[i], getAll(tasks.get(i), BuiltInVariable.WORKGROUP_COUNT, 3));
            for (int local = 0; local < 40; local++) {
              assertEquals(
                  local + (i == 1 ? 0 : 100),
                  getAll(tasks.get(i), BuiltInVariable.TASK_PAYLOAD, 41)[local + 1]);
            }
          }
        });
  }

  @Test
  void supportsAtomicsAndBytesInPayload() {
    runTask(
        """
        layout(local_size_x = 48) in;
        struct P { uint sum; uint8_t bytes[48]; uint words[300]; };
        taskPayloadSharedEXT P p;
        shared uint other;
        void main() {
          p.sum = 0u;
          other = 77u;
          barrier();
          atomicAdd(p.sum, LOCAL);
          p.bytes[LOCAL] = uint8_t(LOCAL + 1u);
          p.words[299] = other;
          EmitMeshTasksEXT(1u, 1u, 1u);
        }
        """,
        task -> {
          int[] payload =
              getAll(
                  task.shade(new ResourceBindings(), createLaunch(1, 1, 1)).getFirst(),
                  BuiltInVariable.TASK_PAYLOAD,
                  313);
          assertEquals(47 * 48 / 2, payload[0]);
          for (int i = 0; i < 48; i++) {
            assertEquals(i + 1, (payload[1 + i / 4] >> (i % 4 * 8)) & 0xff);
          }
          assertEquals(77, payload[312]);
        });
  }

  @Test
  void readsPayloadAtEveryAlignmentAndBeyondDescriptorRange() {
    int[] payload = IntStream.range(0, 10_000).map(i -> i * 0x01030507).toArray();
    runMesh(
        """
        layout(local_size_x = 20) in;
        layout(points, max_vertices = 20, max_primitives = 1) out;
        struct P { uint8_t bytes[24]; uvec3 triples[20]; uint64_t wide[20]; uint words[9894]; };
        taskPayloadSharedEXT P p;
        layout(location = 0) out uvec4 first[];
        layout(location = 1) out uvec4 second[];
        void main() {
          SetMeshOutputsEXT(20u, 0u);
          first[LOCAL] = uvec4(p.triples[LOCAL], p.bytes[LOCAL + 1u]);
          second[LOCAL] = uvec4(unpack32(p.wide[LOCAL]), p.words[9893], p.words[9001u + gl_WorkGroupID.x]);
        }
        """,
        mesh -> {
          List<Meshlet> meshlets =
              mesh.shade(
                  new ResourceBindings(),
                  createLaunch(4, 1, 1).set(BuiltInVariable.TASK_PAYLOAD, payload));
          for (int group = 0; group < 4; group++) {
            for (int i = 0; i < 20; i++) {
              Varyings vertex = meshlets.get(group).vertices().get(i);
              int oneByte = (payload[(i + 1) / 4] >> ((i + 1) % 4 * 8)) & 0xff;
              assertArrayEquals(
                  new int[] {payload[6 + 3 * i], payload[7 + 3 * i], payload[8 + 3 * i], oneByte},
                  vertex.getLocation(0));
              assertArrayEquals(
                  new int[] {
                    payload[66 + 2 * i], payload[67 + 2 * i], payload[9999], payload[9107 + group]
                  },
                  vertex.getLocation(1));
            }
          }
        });
  }

  /** 256 vertices need 32-bit indices, and put the last vertices beyond a descriptor's offset. */
  @ParameterizedTest
  @ValueSource(ints = {64, 256})
  void writesVerticesAndPrimitivesInLoops(int vertexCount) {
    runMesh(
        """
        layout(local_size_x = 32) in;
        layout(triangles, max_vertices = COUNT, max_primitives = 100) out;
        layout(location = 5) out uvec2 color[];
        layout(location = 7) perprimitiveEXT out uint tags[][2];
        void main() {
          SetMeshOutputsEXT(COUNT, 90u);
          for (uint i = LOCAL; i < COUNT - 1u; i += 32u) color[i] = uvec2(i, 2u * i);
          color[COUNT - 1u] = uvec2(COUNT - 1u, 2u * COUNT - 2u);
          for (uint i = LOCAL; i < 90u; i += 32u) {
            gl_PrimitiveTriangleIndicesEXT[i] = uvec3(i % 64u, COUNT - 1u, i / 2u);
            tags[i][i & 1u] = i;
            tags[i][~i & 1u] = 1000u;
            if (i % 3u == 0u) gl_MeshPrimitivesEXT[i].gl_CullPrimitiveEXT = true;
            gl_MeshPrimitivesEXT[i].gl_Layer = int(i % 5u);
          }
        }
        """
            .replace("COUNT", Integer.toString(vertexCount)),
        mesh -> {
          List<Primitive> primitives =
              mesh.shade(new ResourceBindings(), createLaunch(1, 1, 1)).getFirst().primitives();
          assertEquals(90, primitives.size());
          for (int i = 0; i < primitives.size(); i++) {
            int[] indices = {i % 64, vertexCount - 1, i / 2};
            for (int corner = 0; corner < 3; corner++) {
              assertArrayEquals(
                  new int[] {indices[corner], 2 * indices[corner], 0, 0},
                  primitives.get(i).vertices().get(corner).getLocation(5));
            }
            Varyings shared = primitives.get(i).shared();
            assertEquals(i, shared.getLocation(7 + i % 2)[0]);
            assertEquals(1000, shared.getLocation(8 - i % 2)[0]);
            assertEquals(i % 3 == 0 ? 1 : 0, shared.get(BuiltInVariable.CULL_PRIMITIVE));
            assertEquals(i % 5, shared.get(BuiltInVariable.LAYER));
            assertEquals(0, shared.get(BuiltInVariable.VIEWPORT_INDEX));
          }
        });
  }

  @Test
  void completesHeaderThatIsStoredWithIndicesWithoutBarrier() {
    StageTestHarness.runWithEachOptions(
        OPTIONS,
        ExecutableShader.Mesh.class,
        compile(
            "mesh",
            """
            layout(local_size_x = 64) in;
            layout(lines, max_vertices = 2, max_primitives = 64) out;
            void main() {
              SetMeshOutputsEXT(2u, 64u);
              gl_PrimitiveLineIndicesEXT[LOCAL] = uvec2(0, 1);
              gl_MeshPrimitivesEXT[LOCAL].gl_ViewportIndex = int(LOCAL & 3u);
            }
            """),
        shader -> {
          assertEquals(false, shader.metadata().execution().usesBarrier());
          List<Primitive> primitives =
              shader
                  .program()
                  .shade(new ResourceBindings(), createLaunch(1, 1, 1))
                  .getFirst()
                  .primitives();
          for (int i = 0; i < 64; i++) {
            Varyings shared = primitives.get(i).shared();
            assertEquals(i & 3, shared.get(BuiltInVariable.VIEWPORT_INDEX));
            assertEquals(
                0, shared.get(BuiltInVariable.LAYER) | shared.get(BuiltInVariable.CULL_PRIMITIVE));
          }
        });
  }

  @Test
  void readsOutputsOfOtherInvocationsAfterBarrier() {
    runMesh(
        """
        layout(local_size_x = 6, local_size_y = 8) in;
        layout(lines, max_vertices = 48, max_primitives = 48) out;
        layout(location = 0) out uvec4 first[];
        layout(location = 1) out uvec4 second[];
        void main() {
          if (gl_WorkGroupID.x == 1u) return;
          SetMeshOutputsEXT(48u, 48u);
          first[LOCAL] = uvec4(gl_LocalInvocationID, 0);
          gl_PrimitiveLineIndicesEXT[LOCAL].y = LOCAL;
          gl_MeshPrimitivesEXT[LOCAL].gl_PrimitiveShadingRateEXT = int(LOCAL & 5u);
          gl_MeshPrimitivesEXT[LOCAL].gl_CullPrimitiveEXT = LOCAL < 9u;
          barrier();
          uint other = 47u - LOCAL;
          gl_PrimitiveLineIndicesEXT[LOCAL].x = gl_PrimitiveLineIndicesEXT[other].y;
          second[LOCAL] = uvec4(first[other].xy, gl_MeshPrimitivesEXT[other].gl_PrimitiveShadingRateEXT,
              gl_MeshPrimitivesEXT[other].gl_CullPrimitiveEXT);
        }
        """,
        mesh -> {
          List<Meshlet> meshlets = mesh.shade(new ResourceBindings(), createLaunch(2, 1, 1));
          assertEquals(List.of(), meshlets.get(1).primitives());
          for (int i = 0; i < 48; i++) {
            int other = 47 - i;
            List<Varyings> corners = meshlets.getFirst().primitives().get(i).vertices();
            assertArrayEquals(
                new int[] {other % 6, other / 6, 0, 0}, corners.get(0).getLocation(0));
            assertArrayEquals(
                new int[] {other % 6, other / 6, other & 5, other < 9 ? 1 : 0},
                corners.get(1).getLocation(1));
          }
        });
  }

  /** On Xe-HPG, the simulated setup stage loses the primitive data unless it is in the vertices. */
  @ParameterizedTest
  @ValueSource(ints = {0, 1})
  void keepsPrimitiveDataOfShaderWithClipDistances(int lastVertexProvokes) {
    runMesh(
        """
        layout(local_size_x = 24) in;
        layout(triangles, max_vertices = 4, max_primitives = 60) out;
        layout(location = 1) out uint id[];
        layout(location = 0) perprimitiveEXT out uvec3 tag[];
        void main() {
          SetMeshOutputsEXT(4u, 50u);
          if (LOCAL < 4u) { id[LOCAL] = LOCAL; gl_MeshVerticesEXT[LOCAL].gl_ClipDistance[0] = LOCAL; }
          for (uint i = LOCAL; i < 50u; i += 24u) {
            gl_PrimitiveTriangleIndicesEXT[i] = (uvec3(0, 1, 2) + i) & 3u;
            tag[i] = uvec3(i, 7u, 3u * i);
            gl_MeshPrimitivesEXT[i].gl_PrimitiveID = int(i) + 500;
          }
        }
        """,
        mesh -> {
          Varyings launch =
              createLaunch(1, 1, 1).set(BuiltInVariable.LAST_VERTEX_PROVOKES, lastVertexProvokes);
          List<Primitive> primitives =
              mesh.shade(new ResourceBindings(), launch).getFirst().primitives();
          for (int i = 0; i < 50; i++) {
            assertArrayEquals(
                new int[] {i, 7, 3 * i, 0}, primitives.get(i).shared().getLocation(0));
            assertEquals(i + 500, primitives.get(i).shared().get(BuiltInVariable.PRIMITIVE_ID));
            for (int corner = 0; corner < 3; corner++) {
              Varyings vertex = primitives.get(i).vertices().get(corner);
              assertEquals((i + corner) & 3, vertex.getLocation(1)[0]);
              assertEquals((i + corner) & 3, vertex.getFloat(BuiltInVariable.CLIP_DISTANCE, 0));
            }
          }
        });
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "RATE = rate;",
        "if (LOCAL != 3u) RATE = rate;",
        "RATE = rate & 12; barrier(); RATE |= rate;"
      })
  void writesShadingRateToPrimitiveHeader(String statements) {
    StageTestHarness.runWithEachOptions(
        OPTIONS.stream()
            .map(options -> options.withState(options.state().withVariableShadingRate(true)))
            .toList(),
        ExecutableShader.Mesh.class,
        compile(
            "mesh",
            """
            #define RATE gl_MeshPrimitivesEXT[LOCAL].gl_PrimitiveShadingRateEXT
            layout(local_size_x = 9) in;
            layout(points, max_vertices = 1, max_primitives = 9) out;
            void main() {
              SetMeshOutputsEXT(1u, 9u);
              int rate = int(((LOCAL + 6u) / 3u %% 3u) << 2 | LOCAL %% 3u);
              gl_PrimitivePointIndicesEXT[LOCAL] = 0u;
              %s
            }
            """
                .formatted(statements)),
        shader ->
            assertArrayEquals(
                new int[] {8, 9, 10, 0, 1, 2, 4, 5, 6},
                shader
                    .program()
                    .shade(new ResourceBindings(), createLaunch(1, 1, 1))
                    .getFirst()
                    .primitives()
                    .stream()
                    .mapToInt(
                        primitive -> primitive.shared().get(BuiltInVariable.PRIMITIVE_SHADING_RATE))
                    .toArray()));
  }

  /**
   * Four task workgroups each draw one column of four cells, and the third culls itself. Each cell
   * is a mesh workgroup of two triangles.
   */
  @ParameterizedTest
  @ValueSource(strings = {"", "gl_MeshVerticesEXT[LOCAL].gl_ClipDistance[0] = corner.y + 0.5;"})
  void drawsTaskMeshAndFragmentShaders(String clipStatement) {
    String script =
        """
        #!amber
        DEVICE_EXTENSION VK_EXT_mesh_shader
        SHADER task columns GLSL TARGET_ENV spv1.4
        #version 460
        #extension GL_EXT_mesh_shader : require
        layout(local_size_x = 4) in;
        layout(binding = 0) readonly buffer Colors { uint reds[]; };
        layout(push_constant) uniform Pushed { uint values[16]; };
        struct P { uint column; uint reds[4]; };
        taskPayloadSharedEXT P p;
        void main() {
          p.column = gl_WorkGroupID.x;
          p.reds[gl_LocalInvocationIndex] = reds[gl_GlobalInvocationID.x] + values[0] + values[15];
          EmitMeshTasksEXT(1u, gl_WorkGroupID.x == 2u ? 0u : 4u, 1u);
        }
        END
        SHADER mesh cells GLSL TARGET_ENV spv1.4
        #version 460
        #extension GL_EXT_mesh_shader : require
        #define LOCAL gl_LocalInvocationIndex
        layout(local_size_x = 4) in;
        layout(triangles, max_vertices = 4, max_primitives = 2) out;
        layout(binding = 1) uniform sampler2D image;
        struct P { uint column; uint reds[4]; };
        taskPayloadSharedEXT P p;
        layout(location = 2) out float alpha[];
        layout(location = 4) perprimitiveEXT out uint red[];
        layout(location = 7) out float blue[];
        void main() {
          SetMeshOutputsEXT(4u, 2u);
          uint row = gl_WorkGroupID.y;
          vec2 corner = vec2(p.column + (LOCAL & 1u), row + LOCAL / 2u) / 2.0 - 1.0;
          gl_MeshVerticesEXT[LOCAL].gl_Position = vec4(corner, 0, 1);
          %s
          alpha[LOCAL] = 1.0;
          blue[LOCAL] = textureLod(image, vec2(0.5), 0).x;
          if (LOCAL < 2u) {
            gl_PrimitiveTriangleIndicesEXT[LOCAL] = uvec3(1u, 2u, 3u * LOCAL);
            red[LOCAL] = p.reds[row];
            gl_MeshPrimitivesEXT[LOCAL].gl_PrimitiveID = int(100u + LOCAL);
            gl_MeshPrimitivesEXT[LOCAL].gl_CullPrimitiveEXT = row == 3u && LOCAL == 1u;
          }
        }
        END
        SHADER fragment shade GLSL TARGET_ENV spv1.4
        #version 460
        #extension GL_EXT_mesh_shader : require
        layout(location = 2) in float alpha;
        layout(location = 4) perprimitiveEXT flat in uint red;
        layout(location = 7) in float blue;
        layout(location = 0) out vec4 color;
        void main() { color = vec4(red / 255.0, gl_PrimitiveID / 255.0, blue, alpha); }
        END
        BUFFER reds DATA_TYPE uint32 SIZE 16 SERIES_FROM 0 INC_BY 10
        BUFFER pushed DATA_TYPE uint32 SIZE 16 SERIES_FROM 1 INC_BY 1
        IMAGE image DATA_TYPE float DIM_2D WIDTH 1 HEIGHT 1 DATA 0.2 END
        SAMPLER sampler
        BUFFER target FORMAT R8G8B8A8_UNORM
        PIPELINE graphics pipeline
          ATTACH columns
          ATTACH cells
          ATTACH shade
          FRAMEBUFFER_SIZE 32 32
          BIND BUFFER reds AS storage DESCRIPTOR_SET 0 BINDING 0
          BIND BUFFER image AS combined_image_sampler SAMPLER sampler DESCRIPTOR_SET 0 BINDING 1
          BIND BUFFER pushed AS push_constant
          BIND BUFFER target AS color LOCATION 0
        END
        CLEAR pipeline
        RUN pipeline 4 1 1
        """
            .formatted(clipStatement);
    var expectations = new StringBuilder();
    for (int cell = 0; cell < 32; cell++) {
      int triangle = cell % 2;
      int row = cell / 2 % 4;
      int column = cell / 8;
      boolean isDrawn =
          column != 2 && !(row == 3 && triangle == 1) && (row > 0 || clipStatement.isEmpty());
      expectations.append(
          "EXPECT target IDX %d %d SIZE 3 3 EQ_RGBA %s\n"
              .formatted(
                  8 * column + 5 * triangle,
                  8 * row + 5 * triangle,
                  isDrawn
                      ? "%d %d 51 255".formatted(10 * (4 * column + row) + 17, 100 + triangle)
                      : "0 0 0 0"));
    }
    OPTIONS.forEach(options -> AmberAssertions.assertPasses(script + expectations, options));
  }

  @Test
  void ordersAttributesBySlotAfterMeshShader() {
    byte[] mesh =
        compile(
            "mesh",
            "layout(points, max_vertices = 1, max_primitives = 1) out; layout(location = 3) out"
                + " float a[]; layout(location = 6) out float b[]; void main() { a[0] = 1; b[0] ="
                + " 2; }");
    byte[] fragment =
        compile(
            "frag",
            "layout(location = 3) in float a; layout(location = 6) in float b; layout(location = 0)"
                + " out float color; void main() { color = a + b; }");
    CompileOptions options = CompileOptions.of(Gpu.LNL);
    try (var compiler = new Compiler()) {
      assertEquals(List.of(0, 1), getAttributeIndices(compiler.compile(fragment, options)));
      assertEquals(
          List.of(1, 4),
          getAttributeIndices(
              compiler.compile(
                  fragment, options.withState(options.state().withMeshPipeline(true)))));
      assertEquals(
          List.of(1, 4),
          getAttributeIndices(
              compiler
                  .link(List.of(StageSource.of(mesh, options), StageSource.of(fragment, options)))
                  .getLast()));
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          TGL | task | void main() { EmitMeshTasksEXT(1, 1, 1); } | capability MeshShadingEXT
          TGL | mesh | layout(points, max_vertices = 1, max_primitives = 1) out; void main() {} | capability MeshShadingEXT
          TGL | frag | layout(location = 0) perprimitiveEXT in float a; layout(location = 0) out float b; void main() { b = a; } | capability MeshShadingEXT
          LNL | task | taskPayloadSharedEXT uint p[16377]; void main() { p[1] = 1; EmitMeshTasksEXT(1, 1, 1); } | the task payload has 65508 bytes, but the limit is 65504
          LNL | mesh | layout(points, max_vertices = 256, max_primitives = 1) out; layout(location = 12) out float a[]; void main() { a[0] = 1; } | 256 vertices of 288 bytes and 1 primitives of 0 bytes need a URB entry of 73760 bytes
          """)
  void rejectsShaderThatExceedsHardware(Gpu gpu, String stage, String source, String message) {
    byte[] spirv = compile(stage, source);
    var exception =
        assertThrows(
            CompileException.class, () -> TestShaders.compileSpirv(spirv, CompileOptions.of(gpu)));
    assertTrue(exception.getMessage().contains(message), exception.getMessage());
  }

  /** Uses a JVM without the Vector API, which allocates until the optimizing JIT has run. */
  @Test
  void allocatesNothingInWarmCompile() {
    assertEquals("0 0 0 ", Command.runJava(AllocationReporter.class).assertSuccess().out());
  }

  /** Prints the bytes that a repeated compile of each stage allocates. */
  static final class AllocationReporter {
    private AllocationReporter() {}

    public static void main(String[] arguments) {
      List<byte[]> modules =
          List.of(
              compile(
                  "task",
                  "taskPayloadSharedEXT uint p; void main() { EmitMeshTasksEXT(atomicAdd(p, 1u),"
                      + " 1u, 1u); }"),
              compile(
                  "mesh",
                  """
                  layout(local_size_x = 40) in;
                  layout(lines, max_vertices = 40, max_primitives = 80) out;
                  taskPayloadSharedEXT uvec3 p[40];
                  void main() {
                    gl_MeshVerticesEXT[LOCAL].gl_ClipDistance[0] = gl_WorkGroupID.z;
                    gl_PrimitiveLineIndicesEXT[LOCAL] = p[LOCAL].xz;
                    gl_MeshPrimitivesEXT[LOCAL].gl_PrimitiveID = gl_MeshPrimitivesEXT[0].gl_Layer;
                  }
                  """),
              compile(
                  "frag",
                  "layout(location = 1) perprimitiveEXT in float a; layout(location = 0) out float"
                      + " b; void main() { b = a; }"));

      MemorySegment elf = MemorySegment.ofArray(new byte[1 << 16]);
      CompileOptions options = CompileOptions.of(Gpu.DG2).withValidation(false);
      try (var compiler = new Compiler()) {
        for (byte[] module : modules) {
          MemorySegment spirv = MemorySegment.ofArray(module);
          long allocatedBytes =
              HeapAllocation.measureMinBytes(200, () -> compiler.compileInto(spirv, options, elf));
          System.out.print(allocatedBytes + " ");
        }
      }
    }
  }

  private static List<Integer> getAttributeIndices(CompiledShader shader) {
    return ((FragmentState) shader.metadata().stage())
        .attributes().stream().map(Attribute::index).toList();
  }

  private static byte[] compile(String stage, String source) {
    return TestShaders.compileGlsl(stage, HEADER + source);
  }

  private static void runTask(String source, Consumer<ExecutableShader.Task> test) {
    StageTestHarness.runWithEachOptions(
        OPTIONS,
        ExecutableShader.Task.class,
        compile("task", source),
        shader -> test.accept(shader.program()));
  }

  private static void runMesh(String source, Consumer<ExecutableShader.Mesh> test) {
    StageTestHarness.runWithEachOptions(
        OPTIONS,
        ExecutableShader.Mesh.class,
        compile("mesh", source),
        shader -> test.accept(shader.program()));
  }

  private static Varyings createLaunch(int x, int y, int z) {
    return new Varyings().set(BuiltInVariable.WORKGROUP_COUNT, x, y, z);
  }

  private static int[] getAll(Varyings values, BuiltInVariable builtIn, int count) {
    return IntStream.range(0, count)
        .map(index -> values.get(VaryingComponent.of(builtIn, index)))
        .toArray();
  }
}
