package dev.kiln.tools.piglit;

import dev.kiln.elf.Tessellation;
import dev.kiln.image.CompareOp;
import dev.kiln.image.TexelConversions;
import dev.kiln.opengl.ProgramState;
import dev.kiln.state.PipelineState;
import dev.kiln.tools.exec.BuiltInVariable;
import dev.kiln.tools.exec.ExecutableShader;
import dev.kiln.tools.exec.Primitive;
import dev.kiln.tools.exec.ResourceBindings;
import dev.kiln.tools.exec.Varyings;
import dev.kiln.tools.exec.graphics.FixedFunctionState;
import dev.kiln.tools.exec.graphics.FixedFunctionState.PolygonMode;
import dev.kiln.tools.exec.graphics.FixedFunctionState.Viewport;
import dev.kiln.tools.exec.graphics.PipelineShaders;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;

/**
 * The state of the fixed functions, with OpenGL's conventions. Row 0 of a framebuffer is its bottom
 * row, so windings are mirrored and nothing else is.
 */
final class RasterSettings {
  private static final Map<String, PolygonMode> POLYGON_MODES =
      Map.of(
          "GL_FILL", PolygonMode.FILL, "GL_LINE", PolygonMode.LINE, "GL_POINT", PolygonMode.POINT);
  private static final Map<String, CompareOp> DEPTH_FUNCTIONS =
      TextureUnits.COMPARISONS.entrySet().stream()
          .collect(
              Collectors.toMap(
                  entry -> "GL_" + entry.getKey().toUpperCase(Locale.ROOT), Map.Entry::getValue));

  final FixedFunctionState state = new FixedFunctionState();

  private final TestProgram program;
  private final Varyings defaultLevels =
      new Varyings()
          .set(BuiltInVariable.TESS_LEVEL_OUTER, TexelConversions.toBits(1, 1, 1, 1))
          .set(BuiltInVariable.TESS_LEVEL_INNER, TexelConversions.toBits(1, 1));
  private boolean flatShading;
  private boolean twoSidedColor;

  /** Stands in for a missing tessellation control shader. */
  private record PassThroughControl(Tessellation tessellation, Varyings levels)
      implements ExecutableShader.TessControl {
    @Override
    public List<Primitive> shade(
        ResourceBindings bindings, Tessellation settings, List<Primitive> patches) {
      return patches.stream().map(patch -> new Primitive(patch.vertices(), levels.copy())).toList();
    }
  }

  RasterSettings(Requirements requirements, TestProgram program) {
    this.program = program;
    state.viewport = new Viewport(0, 0, requirements.windowWidth, requirements.windowHeight, 0, 1);
    state.frontIsClockwise = true;
    state.lastVertexProvokes = true;
    state.hasNegativeDepthRange = true;
    state.hasLowerLeftDomainOrigin = true;
    state.flipsPointCoordinate = true;
    state.clipDistanceMask = 0;
    state.usesShaderPointSize = requirements.isEs;
    state.depthStencil.depthComparison = CompareOp.LESS;
    state.depthStencil.depthWriteEnabled = true;
  }

  void addCommands(CommandTable table) {
    addCapabilities(table, "enable ", true);
    addCapabilities(table, "disable ", false);
    addSetter(table, "shade model flat", () -> flatShading = true);
    addSetter(table, "shade model smooth", () -> flatShading = false);
    table.addAction("frontface ccw", () -> state.frontIsClockwise = true);
    table.addAction("frontface cw", () -> state.frontIsClockwise = false);
    table.addAction("provoking vertex first", () -> state.lastVertexProvokes = false);
    table.addAction("provoking vertex last", () -> state.lastVertexProvokes = true);
    // Every command completes before the next one starts.
    table.add("memory barrier", _ -> () -> {});
    table.add(
        "depthfunc",
        arguments -> {
          CompareOp comparison = arguments.nextChoice("depth function", DEPTH_FUNCTIONS);
          return () -> state.depthStencil.depthComparison = comparison;
        });
    table.add(
        "polygon mode GL_FRONT_AND_BACK",
        arguments -> {
          PolygonMode mode = arguments.nextChoice("polygon mode", POLYGON_MODES);
          return () -> state.polygonMode = mode;
        });
    table.add(
        "viewport indexed 0",
        arguments -> {
          float[] bounds = arguments.nextFloats(4);
          return () ->
              state.viewport = new Viewport(bounds[0], bounds[1], bounds[2], bounds[3], 0, 1);
        });
    table.add(
        "patch parameter vertices",
        arguments -> {
          int size = Math.max(arguments.nextCount(PipelineState.MAX_PATCH_VERTICES), 1);
          return () -> state.patchSize = size;
        });
    addLevelCommand(table, "outer", BuiltInVariable.TESS_LEVEL_OUTER);
    addLevelCommand(table, "inner", BuiltInVariable.TESS_LEVEL_INNER);
  }

  PipelineShaders createPipeline(List<ExecutableShader> shaders) {
    PipelineShaders stages = PipelineShaders.of(shaders);
    ExecutableShader.TessEvaluation evaluation = stages.evaluation();
    if (evaluation == null || stages.control() != null) {
      return stages;
    }
    List<ExecutableShader> completed = new ArrayList<>(shaders);
    completed.add(new PassThroughControl(evaluation.tessellation(), defaultLevels));
    return PipelineShaders.of(completed);
  }

  private void addCapabilities(CommandTable table, String verb, boolean enabled) {
    table.addAction(verb + "GL_DEPTH_TEST", () -> state.depthStencil.depthTestEnabled = enabled);
    table.addAction(verb + "GL_PROGRAM_POINT_SIZE", () -> state.usesShaderPointSize = enabled);
    addSetter(table, verb + "GL_VERTEX_PROGRAM_TWO_SIDE", () -> twoSidedColor = enabled);
    for (int plane = 0; plane < CompatibilityState.CLIP_PLANE_COUNT; plane++) {
      int bit = 1 << plane;
      addSetter(
          table,
          verb + "GL_CLIP_PLANE" + plane,
          () -> state.clipDistanceMask = (state.clipDistanceMask & ~bit) | (enabled ? bit : 0));
    }
  }

  /** Adds a command that changes state on which the program depends. */
  private void addSetter(CommandTable table, String name, Runnable setter) {
    table.addAction(
        name,
        () -> {
          setter.run();
          program.setState(
              new ProgramState(1, state.clipDistanceMask, flatShading, twoSidedColor, true));
        });
  }

  private void addLevelCommand(CommandTable table, String name, BuiltInVariable levels) {
    table.add(
        "patch parameter default level " + name,
        arguments -> {
          int[] bits = TexelConversions.toBits(arguments.nextFloats(levels.componentCount()));
          return () -> defaultLevels.set(levels, bits);
        });
  }
}
