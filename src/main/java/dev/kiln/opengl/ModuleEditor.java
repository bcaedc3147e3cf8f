package dev.kiln.opengl;

import static dev.kiln.spirv.grammar.BinaryFormat.HEADER_WORD_COUNT;

import dev.kiln.elf.StageState;
import dev.kiln.spirv.grammar.Decoration;
import dev.kiln.spirv.grammar.SpirvOpcode;
import dev.kiln.spirv.grammar.StorageClass;
import it.unimi.dsi.fastutil.ints.Int2ObjectLinkedOpenHashMap;
import it.unimi.dsi.fastutil.ints.Int2ObjectMap;
import it.unimi.dsi.fastutil.ints.IntArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.Consumer;

/** One entry point of a SPIR-V module, in a form that can be edited and written back. */
final class ModuleEditor {
  private static final int STORAGE_CLASS = 3;
  private static final int INITIALIZER = 4;

  private final StageState.Kind stage;
  private final ModuleHeader header;
  private final Annotations annotations = new Annotations();
  private final GlobalTable globals = new GlobalTable(annotations, this::allocateId);
  private final TypeReader types = new TypeReader(globals, annotations);
  private final Int2ObjectMap<int[]> variables = new Int2ObjectLinkedOpenHashMap<>();
  private int[] code = {};

  /** Reads the entry point of {@code input}'s name and stage. */
  ModuleEditor(StageModule input) {
    stage = input.stage();
    int[] words = ModuleHeader.decodeWords(input.spirv());
    header = new ModuleHeader(words, stage, input.entryPoint());
    for (CodeCursor cursor = new CodeCursor(words, HEADER_WORD_COUNT); cursor.advance(); ) {
      if (cursor.opcode() == SpirvOpcode.OpFunction) {
        code = cursor.copyRemainingWords();
        break;
      }
      readDeclaration(cursor.opcode(), cursor.copyWords(0), input.constants());
    }
    header.requireEntryPoint();
  }

  /** Replaces the default value of a scalar specialization constant, if {@code values} has one. */
  private int[] specializeConstant(int[] words, Map<Integer, Long> values) {
    Long bits = values.get(annotations.getValue(words[CodeCursor.RESULT], Decoration.SPEC_ID));
    if (bits == null) {
      return words;
    }
    if (Words.decodeOpcode(words[0]) != SpirvOpcode.OpSpecConstant) {
      return Words.encodeInstruction(
          bits == 0 ? SpirvOpcode.OpSpecConstantFalse : SpirvOpcode.OpSpecConstantTrue,
          words[CodeCursor.RESULT_TYPE],
          words[CodeCursor.RESULT]);
    }
    for (int i = CodeCursor.OPERAND; i < words.length; i++) {
      words[i] = (int) (bits >>> ((i - CodeCursor.OPERAND) * Integer.SIZE));
    }
    return words;
  }

  private void readDeclaration(
      SpirvOpcode opcode, int[] instruction, Map<Integer, Long> constants) {
    switch (opcode) {
      case OpSpecConstant, OpSpecConstantTrue, OpSpecConstantFalse ->
          globals.addInstruction(specializeConstant(instruction, constants));
      case OpVariable -> variables.put(instruction[CodeCursor.RESULT], instruction);
      // Variables are written last, so the lines of declarations would be wrong.
      case OpLine, OpNoLine, OpDecorateString, OpMemberDecorateString -> {}
      default -> {
        if (!annotations.readInstruction(instruction) && !header.readInstruction(instruction)) {
          globals.addInstruction(instruction);
        }
      }
    }
  }

  StageState.Kind stage() {
    return stage;
  }

  ModuleHeader header() {
    return header;
  }

  Annotations annotations() {
    return annotations;
  }

  GlobalTable globals() {
    return globals;
  }

  TypeReader types() {
    return types;
  }

  int allocateId() {
    return header.allocateId();
  }

  int importGlslStd450() {
    return header.importGlslStd450();
  }

  /** Lists the variables of {@code storageClass}, except for other entry points' interfaces. */
  List<GlobalVariable> listVariables(int storageClass) {
    return variables.values().stream()
        .filter(words -> words[STORAGE_CLASS] == storageClass)
        .filter(
            words -> !isInterface(storageClass) || header.listsVariable(words[CodeCursor.RESULT]))
        .map(this::describeVariable)
        .toList();
  }

  Optional<GlobalVariable> findVariable(int storageClass, String name) {
    return listVariables(storageClass).stream().filter(v -> v.name().equals(name)).findFirst();
  }

  Optional<GlobalVariable> findBuiltIn(int storageClass, int builtIn) {
    return listVariables(storageClass).stream()
        .filter(variable -> annotations.getValue(variable.id(), Decoration.BUILT_IN) == builtIn)
        .findFirst();
  }

  boolean isVariable(int id) {
    return variables.containsKey(id);
  }

  GlobalVariable addVariable(String name, int storageClass, GlslType type) {
    return addVariable(name, storageClass, globals.declareType(type), 0);
  }

  /** Adds a variable whose {@code initializer} is the ID of a constant, or 0. */
  GlobalVariable addVariable(String name, int storageClass, int typeId, int initializer) {
    int id = allocateId();
    annotations.setName(id, name);
    return defineVariable(id, storageClass, typeId, initializer);
  }

  private GlobalVariable defineVariable(int id, int storageClass, int typeId, int initializer) {
    int[] operands = {globals.declarePointer(storageClass, typeId), id, storageClass, initializer};
    int[] words =
        Words.encodeInstruction(
            SpirvOpcode.OpVariable, initializer == 0 ? Arrays.copyOf(operands, 3) : operands);
    variables.put(id, words);
    header.setListsVariable(id, isInterface(storageClass) || header.listsAllVariables());
    return describeVariable(words);
  }

  /** Makes {@code variable} private. Its access chains need a {@link PointerRedirector}. */
  GlobalVariable makePrivate(GlobalVariable variable) {
    annotations.removeDecorations(variable.id());
    return setStorageClass(variable, StorageClass.PRIVATE);
  }

  GlobalVariable setStorageClass(GlobalVariable variable, int storageClass) {
    return defineVariable(variable.id(), storageClass, variable.typeId(), variable.initializer());
  }

  void removeVariable(GlobalVariable variable) {
    variables.remove(variable.id());
    annotations.removeTarget(variable.id());
    header.setListsVariable(variable.id(), false);
  }

  /** Returns a cursor before the first instruction of the functions. */
  CodeCursor openCode() {
    return new CodeCursor(code, 0);
  }

  /** Replaces each instruction of the functions by what {@code rewriter} emits for it. */
  void rewriteCode(BiConsumer<CodeCursor, CodeBuilder> rewriter) {
    CodeBuilder builder = new CodeBuilder(this, code.length + code.length / 2);
    for (CodeCursor cursor = openCode(); cursor.advance(); ) {
      rewriter.accept(cursor, builder);
    }
    code = builder.toWords();
  }

  /** Replaces the entry point by a function that calls it between two sequences of code. */
  void wrapEntryPoint(Consumer<CodeBuilder> prologue, Consumer<CodeBuilder> epilogue) {
    CodeBuilder builder = new CodeBuilder(this, code.length);
    builder.appendWords(code);
    int voidType = globals.declare(SpirvOpcode.OpTypeVoid);
    int wrapper =
        builder.emitValue(
            SpirvOpcode.OpFunction,
            voidType,
            0,
            globals.declare(SpirvOpcode.OpTypeFunction, voidType));
    builder.emitInstruction(SpirvOpcode.OpLabel, allocateId());
    prologue.accept(builder);
    builder.emitValue(SpirvOpcode.OpFunctionCall, voidType, header.entryFunction());
    epilogue.accept(builder);
    builder.emitInstruction(SpirvOpcode.OpReturn);
    builder.emitInstruction(SpirvOpcode.OpFunctionEnd);
    header.setEntryFunction(wrapper);
    code = builder.toWords();
  }

  StageModule writeModule() {
    IntArrayList output = new IntArrayList(2 * code.length);
    header.writeInstructions(output);
    annotations.writeNames(output);
    annotations.writeDecorations(output);
    globals.instructions().forEach(words -> output.addElements(output.size(), words));
    variables.values().forEach(words -> output.addElements(output.size(), words));
    output.addElements(output.size(), code);
    return new StageModule(stage, header.entryPointName(), Words.toBytes(output.toIntArray()));
  }

  private static boolean isInterface(int storageClass) {
    return storageClass == StorageClass.INPUT || storageClass == StorageClass.OUTPUT;
  }

  private GlobalVariable describeVariable(int[] words) {
    int id = words[CodeCursor.RESULT];
    int typeId = globals.getPointee(words[CodeCursor.RESULT_TYPE]);
    return new GlobalVariable(
        id,
        annotations.getName(id),
        words[STORAGE_CLASS],
        typeId,
        types.readType(typeId),
        words.length > INITIALIZER ? words[INITIALIZER] : 0);
  }
}
