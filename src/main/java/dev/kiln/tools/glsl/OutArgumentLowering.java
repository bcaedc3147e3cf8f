package dev.kiln.tools.glsl;

import static dev.kiln.tools.glsl.GlslangModule.getOpcode;

import dev.kiln.opengl.Words;
import dev.kiln.spirv.grammar.OpcodeClass;
import dev.kiln.spirv.grammar.SpirvOpcode;
import it.unimi.dsi.fastutil.ints.Int2IntMap;
import it.unimi.dsi.fastutil.ints.Int2IntOpenHashMap;
import it.unimi.dsi.fastutil.ints.Int2ObjectMap;
import it.unimi.dsi.fastutil.ints.Int2ObjectOpenHashMap;
import it.unimi.dsi.fastutil.ints.IntArrayList;
import it.unimi.dsi.fastutil.ints.IntOpenHashSet;
import it.unimi.dsi.fastutil.ints.IntSet;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import java.util.regex.Pattern;

/**
 * Evaluates the indices of a converted {@code out} argument before the call, in the order of the
 * arguments (GLSL 4.60, section 6.1.1). glslang passes a temporary, and evaluates them afterward.
 *
 * <pre>{@code f(i, t); v[i] = float(t);  =>  int k = i; f(i, t); v[k] = float(t);}</pre>
 *
 * <p>glslang allocates IDs in the order of evaluation, so the temporary's ID gives the position of
 * the argument. An index that cannot be moved there safely is rejected.
 */
final class OutArgumentLowering {
  /** glslang's name for such a temporary. */
  static final String TEMPORARY_NAME = "tempArg";

  private static final Pattern TEMPORARY_IDENTIFIER =
      Pattern.compile("\\b" + TEMPORARY_NAME + "\\b");

  // Word indices. OPERAND is the first operand of an instruction that has a typed result.
  private static final int OPERAND = 3;
  private static final int STORE_POINTER = 1;
  private static final int STORE_VALUE = 2;

  /** The built-in functions with out parameters that are neither calls nor integer arithmetic. */
  private static final Set<OpcodeClass> OUTPUT_CLASSES =
      Set.of(OpcodeClass.COOPERATIVE_LOAD, OpcodeClass.IMAGE, OpcodeClass.SAMPLE);

  private final IntSet temporaries;
  private final List<int[]> code;
  private final String fileName;
  private final Supplier<String> source;

  /** The index in {@link #code} of the instruction that defines each ID. */
  private final Int2IntMap definitions = new Int2IntOpenHashMap();

  /** The ID of the call from which a value, or the content of a local variable, is copied out. */
  private final Int2IntMap sourceCalls = new Int2IntOpenHashMap();

  /** The temporaries that are the last argument of their call. */
  private final IntSet lastArguments = new IntOpenHashSet();

  private final BitSet isMoved = new BitSet();
  private final Int2ObjectMap<IntArrayList> insertions = new Int2ObjectOpenHashMap<>();

  private boolean hasUnknownOpcode;
  private boolean hasCheckedArguments;

  private OutArgumentLowering(
      IntSet temporaries, List<int[]> code, String fileName, Supplier<String> source) {
    this.temporaries = temporaries;
    this.code = code;
    this.fileName = fileName;
    this.source = source;
  }

  /** Renames the identifiers of preprocessed {@code code} that would be taken for temporaries. */
  static String renameIdentifiers(String code) {
    return code.contains(TEMPORARY_NAME)
        ? TEMPORARY_IDENTIFIER.matcher(code).replaceAll("$0" + PreprocessedGlsl.KEYWORD_SUFFIX)
        : code;
  }

  /**
   * Edits {@code module}, whose source has gone through {@link #renameIdentifiers}.
   *
   * @param source supplies that source, preprocessed; it is rarely needed
   */
  static void lowerModule(GlslangModule module, String fileName, Supplier<String> source) {
    IntSet temporaries = new IntOpenHashSet();
    for (int[] words : module.listInstructions(SpirvOpcode.OpName)) {
      if (Words.decodeString(words, 2).equals(TEMPORARY_NAME)) {
        temporaries.add(words[1]);
      }
    }
    if (!temporaries.isEmpty()) {
      List<int[]> all = module.instructions();
      int start = all.indexOf(module.listInstructions(SpirvOpcode.OpFunction).getFirst());
      new OutArgumentLowering(temporaries, all.subList(start, all.size()), fileName, source)
          .moveIndices();
    }
  }

  private void moveIndices() {
    for (int index = 0; index < code.size(); index++) {
      recordSourceCall(index);
      if (loadsTemporary(code.get(index))) {
        planMove(code.get(index)[OPERAND], index);
      }
    }
    List<int[]> original = new ArrayList<>(code);
    int count = 0;
    for (int index = 0; index < original.size(); index++) {
      for (int moved : insertions.getOrDefault(index, IntArrayList.of())) {
        code.set(count++, original.get(moved));
      }
      if (!isMoved.get(index)) {
        code.set(count++, original.get(index));
      }
    }
  }

  private boolean loadsTemporary(int[] words) {
    return getOpcode(words) == SpirvOpcode.OpLoad && temporaries.contains(words[OPERAND]);
  }

  private void recordSourceCall(int index) {
    int[] words = code.get(index);
    int result = getResult(words);
    if (result != 0) {
      definitions.put(result, index);
    }
    switch (getOpcode(words)) {
      case OpFunctionCall, OpExtInst -> {
        sourceCalls.put(result, result);
        int start = getOpcode(words) == SpirvOpcode.OpExtInst ? OPERAND + 2 : OPERAND + 1;
        Arrays.stream(words, start, words.length)
            .filter(argument -> isDefinedBy(argument, SpirvOpcode.OpVariable))
            .forEach(variable -> sourceCalls.put(variable, result));
      }
      case OpIAddCarry, OpISubBorrow, OpUMulExtended, OpSMulExtended ->
          sourceCalls.put(result, result);
      case OpStore -> recordStore(words[STORE_POINTER], words[STORE_VALUE]);
      // The second operand has the components that a swizzle receives.
      case OpVectorShuffle -> sourceCalls.put(result, sourceCalls.get(words[OPERAND + 1]));
      case OpVariable, OpFunction -> {}
      case OpNop -> hasUnknownOpcode = true;
      default -> {
        if (OUTPUT_CLASSES.contains(getOpcode(words).opcodeClass)) {
          sourceCalls.put(result, result);
        } else if (result != 0 && words.length > OPERAND) {
          sourceCalls.put(result, sourceCalls.get(words[OPERAND]));
        }
      }
    }
  }

  private void recordStore(int pointer, int value) {
    int call = sourceCalls.get(value);
    if (!temporaries.contains(pointer) || call == 0) {
      return;
    }
    sourceCalls.put(pointer, call);
    int[] callWords = code.get(definitions.get(call));
    if (isDefinedBy(value, SpirvOpcode.OpLoad)
        && code.get(definitions.get(value))[OPERAND] == callWords[callWords.length - 1]) {
      lastArguments.add(pointer);
    }
  }

  /** The indices are computed between the last store of a result and the load of the temporary. */
  private void planMove(int temporary, int loadIndex) {
    int call = sourceCalls.get(temporary);
    if (call == 0) {
      if (hasUnknownOpcode) {
        // The compiler rejects that instruction by name.
        return;
      }
      throw createUnsupportedException("of this built-in function");
    }
    int callIndex = definitions.get(call);
    int start = callIndex + 1;
    for (int i = start; i < loadIndex; i++) {
      int[] words = code.get(i);
      if (getOpcode(words) == SpirvOpcode.OpStore && sourceCalls.get(words[STORE_VALUE]) == call) {
        start = i + 1;
      }
    }
    List<int[]> indexCode = code.subList(start, loadIndex);
    if (indexCode.stream().allMatch(words -> getOpcode(words) == SpirvOpcode.OpLine)) {
      return;
    }
    if (indexCode.stream()
        .anyMatch(words -> getOpcode(words) == SpirvOpcode.OpLabel || loadsTemporary(words))) {
      throw createUnsupportedException("whose index has a branch or another such argument");
    }
    int position = findArgumentPosition(temporary, callIndex, indexCode);
    for (int i = start; i < loadIndex; i++) {
      isMoved.set(i);
      insertions.computeIfAbsent(position, _ -> new IntArrayList()).add(i);
    }
  }

  /** Returns the index of the first instruction that is evaluated after {@code temporary}. */
  private int findArgumentPosition(int temporary, int callIndex, List<int[]> indexCode) {
    int position = callIndex;
    while (!precedesArgument(code.get(position - 1), temporary)) {
      position--;
    }
    // The instructions without a result that come next may be on either side of the argument.
    for (; !followsArgument(code.get(position), temporary); position++) {
      if (!lastArguments.contains(temporary) && hasAmbiguousOrder(code.get(position), indexCode)) {
        requirePlainArguments();
      }
    }
    return position;
  }

  /** If no argument can have caused an ambiguous instruction, it precedes the call. */
  private void requirePlainArguments() {
    if (!hasCheckedArguments && ArgumentLists.containAssignmentOrSequence(source.get())) {
      throw createUnsupportedException(
          "that is not last, and whose index directly follows a constant assignment or a barrier"
              + " in a shader that has an assignment or a comma operator in an argument,");
    }
    hasCheckedArguments = true;
  }

  /**
   * Returns whether an instruction without a result may affect {@code indexCode}, and may belong to
   * a later argument: {@code i = 1; f(v[i], 1)} and {@code f(v[i], i = 1)} have the same code.
   */
  private boolean hasAmbiguousOrder(int[] words, List<int[]> indexCode) {
    if (getOpcode(words) != SpirvOpcode.OpStore) {
      return getOpcode(words) != SpirvOpcode.OpLine;
    }
    int value = words[STORE_VALUE];
    return (!definitions.containsKey(value) || isDefinedBy(value, SpirvOpcode.OpFunctionParameter))
        && indexCode.stream().anyMatch(use -> mayAccess(use, words[STORE_POINTER]));
  }

  private static boolean mayAccess(int[] words, int pointer) {
    return switch (getOpcode(words)) {
      case OpLine -> false;
      case OpFunctionCall, OpStore -> true;
      default -> words.length > OPERAND && words[OPERAND] == pointer;
    };
  }

  private static boolean followsArgument(int[] words, int temporary) {
    return switch (getOpcode(words)) {
      case OpSelectionMerge -> true;
      case OpStore -> Math.max(words[STORE_POINTER], words[STORE_VALUE]) >= temporary;
      default -> getResult(words) != 0;
    };
  }

  private static boolean precedesArgument(int[] words, int temporary) {
    int result = getResult(words);
    return getOpcode(words) == SpirvOpcode.OpVariable || (result != 0 && result < temporary);
  }

  private boolean isDefinedBy(int id, SpirvOpcode opcode) {
    return definitions.containsKey(id) && getOpcode(code.get(definitions.get(id))) == opcode;
  }

  /** Returns the result ID of an instruction, or 0. */
  private static int getResult(int[] words) {
    int leadingWordCount = getOpcode(words).opcodeClass.leadingWordCount;
    return leadingWordCount > OpcodeClass.Format.NO_RESULT ? words[leadingWordCount - 1] : 0;
  }

  private SourceException createUnsupportedException(String condition) {
    return new SourceException(
        GlslangLog.formatUnsupported(
            fileName, "an implicitly converted out argument " + condition));
  }
}
