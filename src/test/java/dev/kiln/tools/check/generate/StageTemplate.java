package dev.kiln.tools.check.generate;

import java.util.List;

/**
 * The stage-specific parts of a generated program: declarations, an invocation ID, and statement
 * patterns for {@link ExpressionGenerator}. Every stage without a workgroup has three inputs named
 * {@code given}.
 */
public enum StageTemplate {
  COMPUTE(
      "comp",
      "shared uint board[64];",
      "(gl_WorkGroupID.x + gl_WorkGroupID.y + gl_WorkGroupID.z) * gl_WorkGroupSize.x +"
          + " gl_LocalInvocationIndex",
      "",
      List.of(),
      List.of(
          "board[gl_LocalInvocationIndex] = $u; barrier(); $v += board[$u % gl_WorkGroupSize.x];"
              + " barrier();")),
  FRAGMENT(
      "frag",
      """
      layout(location = 0) flat in uint given[3];
      layout(location = 3) in vec2 uv;
      layout(location = 0) out uvec4 first;
      layout(location = 2) out vec4 shade;
      layout(binding = 4) uniform sampler2D picture;\
      """,
      "uint(gl_FragCoord.x) + 8u * uint(gl_FragCoord.y)",
      "first = uvec4(0); shade = vec4(1);",
      List.of(
          "if (($u & 7u) == 3u) discard;",
          "if (($u & 7u) == 3u) demote;",
          "first[$u & 3u] = $u;",
          "first.w += uint(helperInvocationEXT());",
          "shade += textureLod(picture, uv + $f, $f);",
          "shade.xz += texelFetch(picture, ivec2($i & 15, $i & 7), $i & 1).wy;",
          "shade.y += interpolateAtOffset(uv, vec2($f, $f) * 0.0).x;"),
      List.of(
          "shade += texture(picture, uv * 0.5);",
          "shade.x += dFdxFine($f) + dFdy($f);",
          "first.y ^= subgroupQuadSwapDiagonal($u);")),
  VERTEX(
      "vert",
      "layout(location = 0) in uint given[3];\nlayout(location = 1) out uint passed[3];",
      "gl_VertexIndex",
      "passed = uint[](0u, 0u, 0u);",
      List.of("passed[$u % 3u] += $u;", "gl_Position = vec4($f);"),
      List.of()),
  TESS_CONTROL(
      "tesc",
      """
      layout(vertices = 3) out;
      layout(location = 0) in uint given[];
      layout(location = 1) out uvec2 passed[];\
      """,
      "3 * gl_PrimitiveID + gl_InvocationID",
      "passed[gl_InvocationID] = uvec2(0);",
      List.of("passed[gl_InvocationID][$u & 1u] += $u;"),
      List.of("barrier(); $v += passed[$u % 3u].y; barrier();")),
  GEOMETRY(
      "geom",
      """
      layout(triangles) in;
      layout(line_strip, max_vertices = 40) out;
      layout(location = 0) in uint given[];
      layout(location = 1) out uvec2 passed;
      uint emitted = 0u;\
      """,
      "gl_PrimitiveIDIn",
      "",
      List.of(
          "if (emitted < 40u) { passed = uvec2($u, emitted++); EmitVertex(); }",
          "{ passed = uvec2($u, 0u); if (emitted++ < 40u) EmitVertex(); }",
          "EndPrimitive();"),
      List.of()),
  TASK(
      "task",
      """
      shared uint board[64];
      struct Payload { uint words[37][3]; uvec4 vectors[37]; uvec3 triples[37]; };
      taskPayloadSharedEXT Payload payload;\
      """,
      StageTemplate.WORKGROUP_INVOCATION_ID,
      "payload.words[LOCAL] = uint[](1u, 2u, 3u); payload.vectors[LOCAL] = uvec4(id);"
          + " payload.triples[LOCAL] = uvec3(4u);",
      List.of(
          "payload.words[LOCAL][$u % 3u] += $u;",
          "payload.vectors[LOCAL].yw = uvec2($u, $u);",
          "payload.triples[LOCAL] ^= uvec3($u, 1u, $u);",
          "$v += payload.vectors[LOCAL][$u & 3u];"),
      List.of("barrier(); $v += payload.words[$u % gl_WorkGroupSize.x][1]; barrier();")),
  MESH(
      "mesh",
      """
      layout(triangles, max_vertices = 37, max_primitives = 37) out;
      shared uint board[64];
      struct Payload { uint words[64]; uvec3 triples[8]; uint16_t halves[8]; };
      taskPayloadSharedEXT Payload payload;
      layout(location = 0) out uvec3 passed[][2];
      layout(location = 3) perprimitiveEXT out uvec2 tagged[];\
      """,
      StageTemplate.WORKGROUP_INVOCATION_ID,
      "SetMeshOutputsEXT(gl_WorkGroupSize.x, gl_WorkGroupSize.x); passed[LOCAL] ="
          + " uvec3[](uvec3(id), uvec3(1u)); tagged[LOCAL] = uvec2(id);"
          + " gl_PrimitiveTriangleIndicesEXT[LOCAL] = uvec3(LOCAL, 0u, 1u);",
      List.of(
          "passed[LOCAL][$u & 1u] = uvec3($u, $u, 2u);",
          "passed[LOCAL][1].yz += uvec2($u, 3u);",
          "tagged[LOCAL][$u & 1u] = $u;",
          "gl_MeshVerticesEXT[LOCAL].gl_Position = vec4($f);",
          "gl_MeshVerticesEXT[LOCAL].gl_ClipDistance[1] = $f;",
          "gl_MeshPrimitivesEXT[LOCAL].gl_CullPrimitiveEXT = $b;",
          "gl_MeshPrimitivesEXT[LOCAL].gl_PrimitiveID = $i;",
          "gl_MeshPrimitivesEXT[LOCAL].gl_Layer = $i & 7;",
          "gl_PrimitiveTriangleIndicesEXT[LOCAL] = uvec3($u, $u, $u) % gl_WorkGroupSize.x;",
          "$v += payload.words[$u & 63u] + payload.triples[$u & 7u].z + payload.halves[$u & 7u];"),
      List.of("barrier(); $v += passed[$u % gl_WorkGroupSize.x][1].y + tagged[0].x; barrier();"));

  private static final String WORKGROUP_INVOCATION_ID =
      "((gl_WorkGroupID.z * gl_NumWorkGroups.y + gl_WorkGroupID.y) * gl_NumWorkGroups.x +"
          + " gl_WorkGroupID.x) * gl_WorkGroupSize.x + LOCAL";

  public final String extension;
  final String declarations;
  final String invocationId;
  final String prologue;
  final String[] divergentStatements;

  /** Statements that must execute in uniform control flow. */
  final String[] convergentStatements;

  StageTemplate(
      String extension,
      String declarations,
      String invocationId,
      String prologue,
      List<String> divergentStatements,
      List<String> convergentStatements) {
    this.extension = extension;
    this.declarations = declarations;
    this.invocationId = invocationId;
    this.prologue = prologue;
    this.divergentStatements = divergentStatements.toArray(String[]::new);
    this.convergentStatements = convergentStatements.toArray(String[]::new);
  }

  /**
   * Returns whether the assignment of invocations to subgroups is known and there are no helper
   * invocations.
   */
  boolean hasPredictableSubgroups() {
    return hasWorkgroup() || this == VERTEX;
  }

  boolean hasWorkgroup() {
    return this == COMPUTE || this == TASK || this == MESH;
  }

  /** Returns the lines that follow the common extensions. */
  String getDirectives() {
    return this == TASK || this == MESH
        ? "#extension GL_EXT_mesh_shader : require\n#define LOCAL gl_LocalInvocationIndex"
        : "";
  }

  /** Returns the last statement of main. */
  String getEpilogue() {
    return this == TASK ? "EmitMeshTasksEXT(pushed[0] & 7u, gl_WorkGroupID.y + 1u, 2u);" : "";
  }
}
