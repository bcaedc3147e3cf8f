package dev.kiln.tools.glsl;

import static dev.kiln.tools.glsl.NativeFunctions.callInt;
import static dev.kiln.tools.glsl.NativeFunctions.callPointer;
import static dev.kiln.tools.glsl.NativeFunctions.callVoid;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Compiles preprocessed HLSL through glslang's C interface. shaderc's own entry point always
 * validates glslang's output, and so rejects correct sources; see {@link HlslLegalizer}.
 */
final class HlslCompiler {
  // Enumerators of glslang_c_shader_types.h.
  private static final int AUTO_MAP_BINDINGS = 1;
  private static final int AUTO_MAP_LOCATIONS = 1 << 1;
  private static final int MSG_SPV_RULES = 1 << 3;
  private static final int MSG_VULKAN_RULES = 1 << 4;
  private static final int MSG_READ_HLSL = 1 << 6;
  private static final int MSG_CASCADING_ERRORS = 1 << 7;
  private static final int MSG_HLSL_LEGALIZATION = 1 << 12;
  private static final int MESSAGES =
      MSG_SPV_RULES
          | MSG_VULKAN_RULES
          | MSG_READ_HLSL
          | MSG_CASCADING_ERRORS
          | MSG_HLSL_LEGALIZATION;
  private static final int DEFAULT_VERSION = 100;

  private static final Pattern STAGE_PRAGMA =
      Pattern.compile("(?m)^[ \\t]*#pragma shader_stage\\((\\w+)\\)");
  private static final Map<String, SourceStage> STAGES_BY_PRAGMA =
      Map.of(
          "vertex", SourceStage.VERTEX,
          "tesscontrol", SourceStage.TESS_CONTROL,
          "tesseval", SourceStage.TESS_EVALUATION,
          "geometry", SourceStage.GEOMETRY,
          "fragment", SourceStage.FRAGMENT,
          "compute", SourceStage.COMPUTE,
          "task", SourceStage.TASK,
          "mesh", SourceStage.MESH);

  /** glslang reports a feature that it lacks like any other syntax error. */
  private static final String DIALECT_NOTE =
      ": note: Kiln reads glslang's HLSL dialect, which lacks HLSL 2021 and the 16-bit types of"
          + " Shader Model 6.2; if the source needs them, compile it with 'dxc -spirv' and pass the"
          + " SPIR-V";

  private final String fileName;
  private final SourceOptions options;
  private final Arena arena;

  HlslCompiler(String fileName, SourceOptions options, Arena arena) {
    this.fileName = fileName;
    this.options = options;
    this.arena = arena;
  }

  /** Compiles {@code preprocessed}. The module's debug information contains {@code textsByName}. */
  byte[] compileSource(String preprocessed, Map<String, String> textsByName) {
    RegisterMapper registers = new RegisterMapper(fileName, options.registerShifts());
    String code =
        "#extension GL_GOOGLE_include_directive : enable\n#line 1 \""
            + fileName.replaceAll("[\"\\\\]", "\\\\$0").replace("\n", "\\n")
            + "\"\n"
            + registers.shiftRegisters(preprocessed);
    GlslangModule module =
        new GlslangModule(HlslLegalizer.legalizeModule(runGlslang(code, findStage(code))));
    registers.checkConflicts(module);
    if (options.hasLineInfo()) {
      module.setSourceTexts(textsByName);
    }
    return module.toBytes();
  }

  private int findStage(String code) {
    SourceStage stage = options.stage();
    if (stage == null) {
      Matcher pragma = STAGE_PRAGMA.matcher(code);
      stage = pragma.find() ? STAGES_BY_PRAGMA.get(pragma.group(1)) : null;
    }
    if (stage == null) {
      throw new SourceException(fileName + ShadercCompilation.UNKNOWN_STAGE_MESSAGE);
    }
    return Glslang.encodeStage(stage);
  }

  private byte[] runGlslang(String code, int stage) {
    MemorySegment nativeCode = arena.allocateFrom(code);
    MemorySegment input = createInput(nativeCode, stage);
    MemorySegment shader = callPointer("glslang_shader_create", input);
    MemorySegment program = callPointer("glslang_program_create");
    try {
      callVoid("glslang_shader_set_options", shader, AUTO_MAP_BINDINGS | AUTO_MAP_LOCATIONS);
      callVoid("glslang_shader_set_entry_point", shader, arena.allocateFrom(options.entry()));
      callVoid("glslang_shader_set_preprocessed_code", shader, nativeCode);
      if (callInt("glslang_shader_parse", shader, input) == 0) {
        throw new SourceException(
            formatErrors(callPointer("glslang_shader_get_info_log", shader))
                + "\n"
                + fileName
                + DIALECT_NOTE);
      }
      callVoid("glslang_program_add_shader", program, shader);
      boolean isLinked =
          callInt("glslang_program_link", program, 0) != 0
              && callInt("glslang_program_map_io", program) != 0;
      MemorySegment linkLog = callPointer("glslang_program_get_info_log", program);
      requireEntryPoint(linkLog);
      if (!isLinked) {
        throw new SourceException(formatErrors(linkLog));
      }
      if (options.hasLineInfo()) {
        Glslang.setSource(arena, program, stage, fileName, "");
      }
      return Glslang.generateModule(arena, program, stage, options.hasLineInfo());
    } finally {
      callVoid("glslang_program_delete", program);
      callVoid("glslang_shader_delete", shader);
    }
  }

  private MemorySegment createInput(MemorySegment code, int stage) {
    TargetEnvironment environment = options.environment();
    int[] enumerators = {
      Glslang.SOURCE_HLSL,
      stage,
      Glslang.CLIENT_VULKAN,
      environment.encodeVulkanVersion(),
      Glslang.TARGET_SPV,
      environment.encodeSpirvVersion()
    };
    return Glslang.createInput(
        arena,
        enumerators,
        code,
        DEFAULT_VERSION,
        MESSAGES,
        callPointer("glslang_default_resource"));
  }

  /** glslang reports a missing entry point as a warning, without its name. */
  private void requireEntryPoint(MemorySegment linkLog) {
    if (NativeFunctions.readString(linkLog).contains("Entry point not found")) {
      throw new SourceException(
          fileName
              + ": error: no function is named '"
              + options.entry()
              + "'; specify the entry point");
    }
  }

  private String formatErrors(MemorySegment log) {
    return GlslangLog.formatErrors(NativeFunctions.readString(log), fileName, 0);
  }
}
