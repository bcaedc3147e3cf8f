package dev.kiln.opengl;

import dev.kiln.spirv.grammar.SpirvOpcode;
import it.unimi.dsi.fastutil.ints.IntArrayList;
import it.unimi.dsi.fastutil.longs.Long2ObjectLinkedOpenHashMap;
import it.unimi.dsi.fastutil.longs.Long2ObjectMap;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * The names and decorations of a module. A target is an ID, or a member from {@link
 * #getMemberTarget}.
 */
final class Annotations {
  static final int ABSENT = -1;

  private final Long2ObjectMap<String> names = new Long2ObjectLinkedOpenHashMap<>();

  /** Each decoration is its number followed by its operands. */
  private final Long2ObjectMap<List<int[]>> decorations = new Long2ObjectLinkedOpenHashMap<>();

  static long getMemberTarget(int structId, int member) {
    return (member + 1L) << Integer.SIZE | structId;
  }

  /** Returns the name of {@code target}, or an empty string. */
  String getName(long target) {
    return names.getOrDefault(target, "");
  }

  void setName(long target, String name) {
    if (!name.isEmpty()) {
      names.put(target, name);
    }
  }

  boolean hasDecoration(long target, int decoration) {
    return getValue(target, decoration) != ABSENT;
  }

  /** Returns the operand of {@code decoration}, 0 if it has none, or {@link #ABSENT}. */
  int getValue(long target, int decoration) {
    for (int[] words : decorations.getOrDefault(target, List.of())) {
      if (words[0] == decoration) {
        return words.length > 1 ? words[1] : 0;
      }
    }
    return ABSENT;
  }

  int getValueOrZero(long target, int decoration) {
    return Math.max(getValue(target, decoration), 0);
  }

  /** Adds a decoration, given as its number and operands, or replaces one of that number. */
  void setDecoration(long target, int... words) {
    List<int[]> list = decorations.computeIfAbsent(target, _ -> new ArrayList<>());
    list.removeIf(existing -> existing[0] == words[0]);
    list.add(words);
  }

  void removeDecoration(long target, int decoration) {
    if (decorations.containsKey(target)) {
      decorations.get(target).removeIf(words -> words[0] == decoration);
    }
  }

  void copyDecorations(long source, long destination) {
    for (int[] words : List.copyOf(decorations.getOrDefault(source, List.of()))) {
      setDecoration(destination, words);
    }
  }

  void removeDecorations(long target) {
    decorations.remove(target);
  }

  void removeTarget(long target) {
    names.remove(target);
    removeDecorations(target);
  }

  /** Records {@code instruction} and returns true if it is a name or a literal decoration. */
  boolean readInstruction(int[] instruction) {
    switch (Words.decodeOpcode(instruction[0])) {
      case OpName -> setName(instruction[1], Words.decodeString(instruction, 2));
      case OpMemberName ->
          setName(
              getMemberTarget(instruction[1], instruction[2]), Words.decodeString(instruction, 3));
      case OpDecorate ->
          setDecoration(instruction[1], Arrays.copyOfRange(instruction, 2, instruction.length));
      case OpMemberDecorate ->
          setDecoration(
              getMemberTarget(instruction[1], instruction[2]),
              Arrays.copyOfRange(instruction, 3, instruction.length));
      case OpGroupDecorate -> {
        for (int i = 2; i < instruction.length; i++) {
          copyDecorations(instruction[1], instruction[i]);
        }
      }
      case OpGroupMemberDecorate -> {
        for (int i = 2; i < instruction.length; i += 2) {
          copyDecorations(instruction[1], getMemberTarget(instruction[i], instruction[i + 1]));
        }
      }
      default -> {
        return false;
      }
    }
    return true;
  }

  void writeNames(IntArrayList output) {
    names.forEach((target, name) ->
        writeInstruction(
            output,
            SpirvOpcode.OpName,
            SpirvOpcode.OpMemberName,
            target,
            Words.encodeString(name)));
  }

  void writeDecorations(IntArrayList output) {
    decorations.forEach((target, list) -> {
      for (int[] words : list) {
        writeInstruction(
            output, SpirvOpcode.OpDecorate, SpirvOpcode.OpMemberDecorate, target, words);
      }
    });
  }

  private static void writeInstruction(
      IntArrayList output, SpirvOpcode forId, SpirvOpcode forMember, long target, int[] operands) {
    int member = (int) (target >>> Integer.SIZE) - 1;
    output.addElements(
        output.size(),
        member < 0
            ? Words.encodeInstruction(forId, Words.concatenate(operands, (int) target))
            : Words.encodeInstruction(
                forMember, Words.concatenate(operands, (int) target, member)));
  }
}
