package dev.kiln.opengl;

import dev.kiln.elf.StageState;
import dev.kiln.spirv.grammar.StorageClass;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Links the stages of an OpenGL program. Each step makes a fixed number of passes over the code.
 */
public final class ProgramLinker {
  /** The rules by which the stages' variables correspond. */
  public enum Matching {
    /** GLSL's: by name, unless a varying has a location. */
    BY_NAME,
    /** The same, but an input needs no output, as in separable programs. */
    BY_NAME_SEPARABLE,
    /** SPIR-V's: by location and binding. Names are optional. */
    BY_LOCATION
  }

  private final List<ModuleEditor> modules;
  private final Matching matching;
  private final boolean matchesNames;

  private ProgramLinker(List<StageModule> stages, Matching matching) {
    modules =
        stages.stream()
            .sorted(Comparator.comparing(StageModule::stage))
            .map(ModuleEditor::new)
            .toList();
    this.matching = matching;
    matchesNames = matching != Matching.BY_LOCATION;
  }

  /**
   * Links {@code stages}, which are in OpenGL's dialect of SPIR-V.
   *
   * @throws ProgramException if a module is malformed, or the stages do not form a program
   */
  public static OpenGlProgram linkProgram(
      List<StageModule> stages, Matching matching, ProgramState state) {
    try {
      return new ProgramLinker(stages, matching).linkModules(state);
    } catch (IndexOutOfBoundsException | ClassCastException _) {
      throw ProgramException.ofMalformedModule(
          "an instruction lacks an operand, or has one of the wrong type");
    }
  }

  private OpenGlProgram linkModules(ProgramState state) {
    ProgramRules.checkStages(modules, matching != Matching.BY_NAME);
    if (matchesNames) {
      modules.forEach(PerVertexSplitter::splitBlocks);
    } else {
      modules.forEach(ShiftCountLowering::lowerModule);
    }
    List<InterfaceVariable> attributes = List.of();
    List<InterfaceVariable> fragmentOutputs = List.of();
    modules.stream()
        .filter(module -> module.stage().isPreRasterization())
        .reduce((_, later) -> later)
        .ifPresent(module -> new FixedFunctionLowering(module, state).lowerVertexOutputs());
    for (ModuleEditor module : modules) {
      BuiltInLowering.lowerModule(module);
      OpaqueStructLowering.lowerModule(module);
      TrinaryMinMaxLowering.lowerModule(module);
      if (module.stage() == StageState.Kind.VERTEX) {
        attributes = AttributeLinker.linkAttributes(module);
      } else if (module.stage() == StageState.Kind.FRAGMENT) {
        WindowOriginLowering.lowerModule(module);
        new FixedFunctionLowering(module, state).lowerFragmentShader();
        fragmentOutputs = AttributeLinker.linkFragmentOutputs(module);
      }
    }
    if (matchesNames) {
      linkVaryings();
    }
    Map<ModuleEditor, VariableUses> uses = new LinkedHashMap<>();
    modules.forEach(module -> uses.put(module, new VariableUses(module)));
    // The later steps add blocks, which must not be taken for the program's own.
    List<BufferBlock> blocks = BlockLinker.linkBlocks(uses, matchesNames);
    UniformLinker uniforms = new UniformLinker(uses, matchesNames);
    List<AtomicCounter> counters = AtomicCounterLinker.linkCounters(uses);
    modules.forEach(RectangleLowering::lowerModule);
    OpenGlProgram resources =
        new OpenGlProgram(
            List.of(),
            uniforms.getDefaultBlockSize(),
            uniforms.uniforms(),
            uniforms.opaqueUniforms(),
            counters,
            blocks,
            attributes,
            fragmentOutputs);
    List<String> strings =
        ResourceEncoder.encodeResources(resources, modules.getFirst(), modules.getLast());
    modules.forEach(module -> module.header().prependSourceExtensions(strings));
    return resources.withStages(modules.stream().map(ModuleEditor::writeModule).toList());
  }

  private void linkVaryings() {
    if (modules.getFirst().stage() == StageState.Kind.VERTEX) {
      ProgramRules.checkVertexShader(modules.getFirst());
    } else {
      VaryingLinker.assignOpenInterface(modules.getFirst(), StorageClass.INPUT);
    }
    for (int i = 1; i < modules.size(); i++) {
      VaryingLinker.linkInterface(
          modules.get(i - 1), modules.get(i), matching == Matching.BY_NAME_SEPARABLE);
    }
    if (modules.getLast().stage() != StageState.Kind.FRAGMENT) {
      VaryingLinker.assignOpenInterface(modules.getLast(), StorageClass.OUTPUT);
    }
  }
}
