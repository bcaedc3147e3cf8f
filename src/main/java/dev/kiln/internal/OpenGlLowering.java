package dev.kiln.internal;

import dev.kiln.elf.StageState;
import dev.kiln.ir.ShaderException;
import dev.kiln.opengl.ProgramException;
import dev.kiln.opengl.ProgramLinker;
import dev.kiln.opengl.ProgramState;
import dev.kiln.opengl.StageModule;
import dev.kiln.spirv.SpirvTranslator;
import dev.kiln.spirv.core.SpecConstant;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** Lowers OpenGL's SPIR-V to Vulkan's before translation. Unlike the compiler, it allocates. */
final class OpenGlLowering {
  private OpenGlLowering() {}

  /**
   * Copies the loaded module of {@code translator}, with the entry point that {@code options}
   * select.
   */
  static StageModule captureModule(SpirvTranslator translator, PipelineOptions options) {
    int entry = EntryPointSelector.selectEntryPoint(translator, options);
    // Only an integer can be the length of a uniform array. Translation applies all constants.
    Map<Integer, Long> integers =
        options.translation().constants().stream()
            .filter(constant -> constant.kind() != SpecConstant.ValueKind.FLOAT)
            .collect(Collectors.toMap(SpecConstant::id, SpecConstant::value));
    return new StageModule(
        translator.getEntryPointStage(entry),
        translator.getEntryPointName(entry),
        translator.copyModule(),
        integers);
  }

  /** Links {@code stages} as one program, and returns their lowered modules in the same order. */
  static List<MemorySegment> lowerProgram(List<StageModule> stages) {
    try {
      Map<StageState.Kind, byte[]> lowered =
          ProgramLinker.linkProgram(
                  stages, ProgramLinker.Matching.BY_LOCATION, ProgramState.DEFAULT)
              .stages()
              .stream()
              .collect(Collectors.toMap(StageModule::stage, StageModule::spirv));
      return stages.stream()
          .map(StageModule::stage)
          .map(lowered::get)
          .map(MemorySegment::ofArray)
          .toList();
    } catch (ProgramException e) {
      throw new ShaderException(
          switch (e.kind()) {
            case COMPILE -> ShaderException.Kind.INVALID;
            case LINK -> ShaderException.Kind.LINK;
            case UNSUPPORTED -> ShaderException.Kind.UNSUPPORTED;
          },
          String.valueOf(e.getMessage()));
    }
  }
}
