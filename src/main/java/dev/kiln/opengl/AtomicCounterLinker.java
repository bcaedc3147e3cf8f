package dev.kiln.opengl;

import dev.kiln.spirv.grammar.Capability;
import dev.kiln.spirv.grammar.Decoration;
import dev.kiln.spirv.grammar.SpirvOpcode;
import dev.kiln.spirv.grammar.StorageClass;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/** Moves atomic counters to storage buffers, one for each of OpenGL's binding points. */
final class AtomicCounterLinker {
  private static final int ATOMIC_COUNTER_STORAGE_CLASS = 10;
  private static final int ATOMIC_STORAGE_OPS_CAPABILITY = 4445;

  private final ModuleEditor module;
  private final GlobalTable globals;
  private final Annotations annotations;

  private AtomicCounterLinker(ModuleEditor module) {
    this.module = module;
    globals = module.globals();
    annotations = module.annotations();
  }

  static List<AtomicCounter> linkCounters(Map<ModuleEditor, VariableUses> modules) {
    Set<AtomicCounter> counters = new LinkedHashSet<>();
    modules.forEach(
        (module, uses) -> new AtomicCounterLinker(module).lowerCounters(uses, counters));
    return List.copyOf(counters);
  }

  private void lowerCounters(VariableUses uses, Set<AtomicCounter> counters) {
    Map<Integer, List<GlobalVariable>> variablesByBinding = new TreeMap<>();
    for (GlobalVariable variable : module.listVariables(ATOMIC_COUNTER_STORAGE_CLASS)) {
      if (uses.isUsed(variable)) {
        int binding = annotations.getValueOrZero(variable.id(), Decoration.BINDING);
        variablesByBinding.computeIfAbsent(binding, _ -> new ArrayList<>()).add(variable);
      } else {
        module.removeVariable(variable);
      }
    }
    retypePointers();
    PointerRedirector redirector = new PointerRedirector(module);
    variablesByBinding.forEach((binding, variables) -> {
      variables.sort(Comparator.comparingInt(this::getOffset));
      GlobalVariable buffer = declareBuffer(binding, variables);
      for (int i = 0; i < variables.size(); i++) {
        GlobalVariable variable = variables.get(i);
        int offset = getOffset(variable);
        for (TypeLeaf leaf : TypeLeaf.flatten(variable.name(), variable.type())) {
          counters.add(new AtomicCounter(leaf.name(), leaf.arrayLength(), binding, offset));
          offset += leaf.countElements() * Integer.BYTES;
        }
        redirector.moveToBlock(variable, buffer, i);
      }
    });
    redirector.rewriteCode();
  }

  private int getOffset(GlobalVariable variable) {
    return annotations.getValueOrZero(variable.id(), Decoration.OFFSET);
  }

  /** Pointer types change in place, because counters may be passed to functions. */
  private void retypePointers() {
    ModuleHeader header = module.header();
    for (int[] words : globals.instructions()) {
      if (Words.decodeOpcode(words[0]) == SpirvOpcode.OpTypePointer
          && words[2] == ATOMIC_COUNTER_STORAGE_CLASS) {
        globals.setStorageClass(words, StorageClass.STORAGE_BUFFER);
        header.addExtension("SPV_KHR_storage_buffer_storage_class");
      }
    }
    header.removeCapability(Capability.AtomicStorage.number);
    header.removeCapability(ATOMIC_STORAGE_OPS_CAPABILITY);
    header.removeExtension("SPV_KHR_shader_atomic_counter_ops");
  }

  private GlobalVariable declareBuffer(int binding, List<GlobalVariable> variables) {
    int struct =
        globals.declare(
            SpirvOpcode.OpTypeStruct,
            variables.stream().mapToInt(GlobalVariable::typeId).toArray());
    annotations.setDecoration(struct, Decoration.BLOCK);
    for (int i = 0; i < variables.size(); i++) {
      GlobalVariable variable = variables.get(i);
      long member = Annotations.getMemberTarget(struct, i);
      annotations.setDecoration(member, Decoration.OFFSET, getOffset(variable));
      for (int type = variable.typeId();
          globals.isDefinedBy(type, SpirvOpcode.OpTypeArray);
          type = globals.findPartType(type, 0)) {
        GlslType element = module.types().readType(globals.findPartType(type, 0));
        annotations.setDecoration(type, Decoration.ARRAY_STRIDE, Std430Layout.of(element).size());
      }
    }
    GlobalVariable buffer = module.addVariable("", StorageClass.STORAGE_BUFFER, struct, 0);
    annotations.setDecoration(
        buffer.id(), Decoration.DESCRIPTOR_SET, OpenGlProgram.ATOMIC_COUNTER_SET);
    annotations.setDecoration(buffer.id(), Decoration.BINDING, binding);
    return buffer;
  }
}
