package dev.kiln.tools.glsl;

import dev.kiln.spirv.grammar.Decoration;
import dev.kiln.spirv.grammar.SpirvOpcode;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** A descriptor set and a binding in it. */
record DescriptorSlot(int set, int binding) {
  /** Returns the slots that several variables of {@code module} share. */
  static List<DescriptorSlot> findAliased(GlslangModule module) {
    Map<Integer, Integer> setsById = new HashMap<>();
    Map<Integer, Integer> bindingsById = new LinkedHashMap<>();
    for (int[] words : module.listInstructions(SpirvOpcode.OpDecorate)) {
      switch (words[2]) {
        case Decoration.BINDING -> bindingsById.put(words[1], words[3]);
        case Decoration.DESCRIPTOR_SET -> setsById.put(words[1], words[3]);
        default -> {}
      }
    }
    Set<DescriptorSlot> visited = new HashSet<>();
    return bindingsById.entrySet().stream()
        .map(
            entry -> new DescriptorSlot(setsById.getOrDefault(entry.getKey(), 0), entry.getValue()))
        .filter(slot -> !visited.add(slot))
        .toList();
  }
}
