package dev.kiln.opengl;

import static dev.kiln.spirv.grammar.BinaryFormat.HEADER_WORD_COUNT;
import static dev.kiln.spirv.grammar.BinaryFormat.MAGIC;

import dev.kiln.elf.StageState;
import dev.kiln.spirv.grammar.Capability;
import dev.kiln.spirv.grammar.ExecutionMode;
import dev.kiln.spirv.grammar.SpirvOpcode;
import it.unimi.dsi.fastutil.ints.IntArrayList;
import it.unimi.dsi.fastutil.ints.IntLinkedOpenHashSet;
import it.unimi.dsi.fastutil.ints.IntSet;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The part of a module that precedes its names, reduced to one entry point. */
final class ModuleHeader {
  private static final int VERSION_1_0 = 0x10000;
  private static final int VERSION_1_4 = 0x10400;
  private static final int SOURCE_ESSL = 1;
  private static final String GLSL_STD_450 = "GLSL.std.450";

  /** The execution models of OpenGL's stages, which are also the stages' codes, end here. */
  private static final int LAST_EXECUTION_MODEL = 5;

  private final int version;
  private final int generator;
  private final StageState.Kind stage;
  private final String entryPointName;
  private final IntSet capabilities = new IntLinkedOpenHashSet();
  private final Set<String> extensions = new LinkedHashSet<>();
  private final List<int[]> imports = new ArrayList<>();
  private final IntSet listedVariables = new IntLinkedOpenHashSet();
  private final List<int[]> modes = new ArrayList<>();
  private final List<int[]> sources = new ArrayList<>();
  private int[] memoryModel = {};
  private int idBound;
  private int entryFunction;

  ModuleHeader(int[] words, StageState.Kind stage, String entryPointName) {
    // Without a target, glslang writes version 0.
    version = Math.max(words[1], VERSION_1_0);
    generator = words[2];
    idBound = words[3];
    this.stage = stage;
    this.entryPointName = entryPointName;
    if (stage.code() > LAST_EXECUTION_MODEL) {
      throw ProgramException.ofUnsupported("the " + stage + " stage is not supported in OpenGL");
    }
  }

  /** Decodes a module of either byte order. */
  static int[] decodeWords(byte[] spirv) {
    int[] words = Words.fromBytes(spirv);
    if (words.length > 0 && words[0] == Integer.reverseBytes(MAGIC)) {
      Arrays.setAll(words, i -> Integer.reverseBytes(words[i]));
    }
    if (words.length < HEADER_WORD_COUNT || words[0] != MAGIC) {
      throw ProgramException.ofMalformedModule("the module has no SPIR-V header");
    }
    return words;
  }

  /** Records {@code words} and returns true if the instruction belongs to this part. */
  boolean readInstruction(int[] words) {
    switch (Words.decodeOpcode(words[0])) {
      case OpCapability -> capabilities.add(words[1]);
      case OpExtension -> extensions.add(Words.decodeString(words, 1));
      case OpExtInstImport -> imports.add(words);
      case OpMemoryModel -> memoryModel = words;
      case OpEntryPoint -> readEntryPoint(words);
      case OpExecutionMode, OpExecutionModeId -> {
        if (words[1] == entryFunction) {
          modes.add(words);
        }
      }
      case OpString, OpSource, OpSourceContinued, OpSourceExtension -> sources.add(words);
      case OpModuleProcessed -> {}
      default -> {
        return false;
      }
    }
    return true;
  }

  private void readEntryPoint(int[] words) {
    if (words[1] == stage.code() && Words.decodeString(words, 3).equals(entryPointName)) {
      entryFunction = words[2];
      Arrays.stream(words, Words.skipString(words, 3), words.length).forEach(listedVariables::add);
    }
  }

  void requireEntryPoint() {
    if (entryFunction == 0) {
      throw ProgramException.ofMalformedModule(
          "the module has no " + stage + " entry point named '" + entryPointName + "'");
    }
  }

  int allocateId() {
    return idBound++;
  }

  String entryPointName() {
    return entryPointName;
  }

  int entryFunction() {
    return entryFunction;
  }

  void setEntryFunction(int function) {
    entryFunction = function;
    modes.forEach(words -> words[1] = function);
  }

  /** Returns whether the entry point must list every global variable, not only its interface. */
  boolean listsAllVariables() {
    return version >= VERSION_1_4;
  }

  boolean listsVariable(int id) {
    return listedVariables.contains(id);
  }

  void setListsVariable(int id, boolean isListed) {
    if (isListed) {
      listedVariables.add(id);
    } else {
      listedVariables.remove(id);
    }
  }

  void addCapability(Capability capability) {
    capabilities.add(capability.number);
  }

  void removeCapability(int number) {
    capabilities.remove(number);
  }

  void addExtension(String name) {
    extensions.add(name);
  }

  void removeExtension(String name) {
    extensions.remove(name);
  }

  boolean hasMode(ExecutionMode mode) {
    return modes.stream().anyMatch(words -> words[2] == mode.number);
  }

  void addMode(ExecutionMode mode) {
    modes.add(Words.encodeInstruction(SpirvOpcode.OpExecutionMode, entryFunction, mode.number));
  }

  /** Removes {@code mode}, and returns whether the entry point had it. */
  boolean removeMode(ExecutionMode mode) {
    return modes.removeIf(words -> words[2] == mode.number);
  }

  /** The number in the source's {@code #version}, or 0. */
  int getSourceVersion() {
    return findSourceInstructions().mapToInt(words -> words[2]).findFirst().orElse(0);
  }

  void prependSourceExtensions(List<String> names) {
    sources.addAll(
        0,
        names.stream()
            .map(name -> Words.encodeWithString(SpirvOpcode.OpSourceExtension, name))
            .toList());
  }

  boolean hasSourceExtension(String name) {
    return listSourceExtensions().contains(name);
  }

  Set<String> listSourceExtensions() {
    return sources.stream()
        .filter(words -> Words.decodeOpcode(words[0]) == SpirvOpcode.OpSourceExtension)
        .map(words -> Words.decodeString(words, 1))
        .collect(Collectors.toSet());
  }

  boolean isSourceEs() {
    return findSourceInstructions().anyMatch(words -> words[1] == SOURCE_ESSL);
  }

  private Stream<int[]> findSourceInstructions() {
    return sources.stream().filter(words -> Words.decodeOpcode(words[0]) == SpirvOpcode.OpSource);
  }

  /** Removes the instruction set {@code name}, and returns its ID, or 0 if it is not imported. */
  int removeImport(String name) {
    int id = findImport(name);
    imports.removeIf(words -> words[1] == id);
    return id;
  }

  private int findImport(String name) {
    return imports.stream()
        .filter(words -> Words.decodeString(words, 2).equals(name))
        .mapToInt(words -> words[1])
        .findFirst()
        .orElse(0);
  }

  int importGlslStd450() {
    int id = findImport(GLSL_STD_450);
    if (id != 0) {
      return id;
    }
    imports.add(Words.encodeWithString(SpirvOpcode.OpExtInstImport, GLSL_STD_450, allocateId()));
    return imports.getLast()[1];
  }

  void writeInstructions(IntArrayList output) {
    List<int[]> parts = new ArrayList<>();
    parts.add(new int[] {MAGIC, version, generator, idBound, 0});
    for (int capability : capabilities) {
      parts.add(Words.encodeInstruction(SpirvOpcode.OpCapability, capability));
    }
    for (String extension : extensions) {
      parts.add(Words.encodeWithString(SpirvOpcode.OpExtension, extension));
    }
    parts.addAll(imports);
    parts.add(memoryModel);
    int[] nameAndInterface =
        Words.concatenate(listedVariables.toIntArray(), Words.encodeString(entryPointName));
    parts.add(
        Words.encodeInstruction(
            SpirvOpcode.OpEntryPoint,
            Words.concatenate(nameAndInterface, stage.code(), entryFunction)));
    parts.addAll(modes);
    parts.addAll(sources);
    parts.forEach(words -> output.addElements(output.size(), words));
  }
}
