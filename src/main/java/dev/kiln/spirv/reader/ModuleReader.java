package dev.kiln.spirv.reader;

import static dev.kiln.spirv.grammar.BinaryFormat.HEADER_WORD_COUNT;
import static dev.kiln.spirv.grammar.BinaryFormat.MAGIC;

import dev.kiln.ir.ShaderException;
import dev.kiln.memory.IntColumn;
import dev.kiln.spirv.grammar.Capability;
import dev.kiln.spirv.grammar.OpcodeClass;
import dev.kiln.spirv.grammar.SpirvOpcode;
import dev.kiln.spirv.grammar.TranslationLimits;
import java.lang.foreign.MemorySegment;

/**
 * Reads a module in one pass: validates its header and layout, excludes the code that needs an
 * unsupported feature, and fills a {@link SpirvModule}. The semantics of each instruction are
 * validated later, when it is translated.
 */
public final class ModuleReader {

  private static final int ID_BOUND_WORD = 3;
  private static final int MAX_MINOR_VERSION = 6;

  private static final int LOGICAL_ADDRESSING = 0;
  private static final int PHYSICAL_32_ADDRESSING = 1;
  private static final int PHYSICAL_64_ADDRESSING = 2;
  private static final int PHYSICAL_STORAGE_BUFFER_ADDRESSING = 5348;

  /** The section of the module that is being read. */
  private enum Section {
    HEADER,
    DECLARATIONS,
    PARAMETERS,
    BLOCK,
    BETWEEN_BLOCKS,
    BETWEEN_FUNCTIONS
  }

  private final SpirvModule module;
  private final IntColumn words;
  private final InstructionCursor cursor;
  private final UnsupportedCodeFilter filter;
  private Section section = Section.HEADER;
  private boolean hasMemoryModel;

  public ModuleReader(SpirvModule module, InstructionCursor cursor) {
    this.module = module;
    this.cursor = cursor;
    words = module.words;
    filter = new UnsupportedCodeFilter(module, cursor);
  }

  /** Copies the words, in the machine's byte order, and checks the header. */
  public void readHeader(MemorySegment bytes) {
    cursor.moveToNonInstruction(0);
    long size = bytes.byteSize();
    if (size > TranslationLimits.MAX_MODULE_BYTES) {
      throw ShaderException.ofLimit(
          "the module has "
              + size
              + " bytes, but the limit is "
              + TranslationLimits.MAX_MODULE_BYTES);
    }
    words.clear();
    words.addAll(bytes, 0, (int) size / Integer.BYTES);
    if (words.isEmpty() || (words.get(0) != MAGIC && words.get(0) != Integer.reverseBytes(MAGIC))) {
      throw ShaderException.ofInvalid(
          size == 0
              ? "not SPIR-V: the input is empty"
              : "not SPIR-V: the input does not start with the magic number");
    }
    if (size % Integer.BYTES != 0 || words.size() < HEADER_WORD_COUNT) {
      throw ShaderException.ofInvalid(
          "truncated module: its " + size + " bytes are not a complete header and a multiple of 4");
    }
    if (words.get(0) != MAGIC) {
      for (int i = 0; i < words.size(); i++) {
        words.set(i, Integer.reverseBytes(words.get(i)));
      }
    }
    checkVersion(module.version());
    int idBound = words.get(ID_BOUND_WORD);
    if (Integer.compareUnsigned(idBound, TranslationLimits.MAX_ID_BOUND) > 0) {
      throw ShaderException.ofLimit(
          "id bound "
              + Integer.toUnsignedString(idBound)
              + " exceeds the limit of "
              + TranslationLimits.MAX_ID_BOUND);
    }
    module.reset(idBound);
  }

  public void readInstructions() {
    section = Section.HEADER;
    hasMemoryModel = false;
    filter.reset();
    for (int offset = HEADER_WORD_COUNT; offset < words.size(); ) {
      int next = skipUnsupported(offset);
      offset = next == offset ? readInstruction(offset) : next;
    }
    cursor.moveToNonInstruction(words.size());
    checkEnd();
    module.usage.propagateThroughCalls();
    module.temporaries.buildLists();
  }

  /** Returns the offset after the code excluded at {@code offset}, or {@code offset} if none is. */
  private int skipUnsupported(int offset) {
    if (!module.unsupportedIds.isEnabled()
        || section == Section.PARAMETERS
        || section == Section.BLOCK
        || section == Section.BETWEEN_BLOCKS) {
      return offset;
    }
    int next = filter.skipUnsupported(offset);
    if (next != offset && filter.getOpcodeNumber(offset) == SpirvOpcode.OpFunction.number) {
      section = Section.BETWEEN_FUNCTIONS;
    }
    return next;
  }

  /** Reads the instruction at {@code offset} and returns the offset of the next. */
  private int readInstruction(int offset) {
    cursor.moveTo(offset);
    checkLength();
    if (section == Section.BLOCK) {
      readInBlock();
    } else {
      readOutsideBlock();
    }
    if (cursor.opcode().opcodeClass.leadingWordCount != OpcodeClass.Format.NO_RESULT) {
      recordDefinition(cursor.resultId());
    }
    return cursor.end();
  }

  private static void checkVersion(int version) {
    int major = version >>> 16;
    int minor = version >>> 8 & 0xff;
    if (major != 1 || minor > MAX_MINOR_VERSION) {
      throw ShaderException.ofUnsupported("SPIR-V version " + major + "." + minor);
    }
  }

  private void checkLength() {
    if (cursor.end() > words.size()) {
      throw ShaderException.ofInvalid(
          "truncated module: the instruction ends at word "
              + cursor.end()
              + ", but the module has "
              + words.size()
              + " words");
    }
    cursor.requireLeadingWords();
    if (cursor.opcode().operandCount != SpirvOpcode.VARIABLE_COUNT) {
      cursor.requireOperandCount(cursor.opcode().operandCount);
    }
  }

  private void checkEnd() {
    if (module.entryPoints.isEmpty() && module.declares(Capability.Kernel)) {
      throw ShaderException.ofUnsupported("an OpenCL kernel module");
    }
    if (module.entryPoints.isEmpty() && !module.unsupportedEntryPoints.isEmpty()) {
      cursor.moveToNonInstruction(module.unsupportedEntryPoints.get(0));
      throw UnsupportedFeatureErrors.rejectInstruction(module, cursor.offset());
    }
    if (section != Section.BETWEEN_FUNCTIONS) {
      throw ShaderException.ofInvalid(
          "truncated module: the last instruction is not OpFunctionEnd");
    }
    if (!hasMemoryModel) {
      throw ShaderException.ofInvalid("the module has no OpMemoryModel");
    }
    if (module.entryPoints.isEmpty()) {
      throw ShaderException.ofInvalid("the module has no entry point");
    }
  }

  private void recordDefinition(int id) {
    if (module.definitions.get(id) != 0) {
      throw ShaderException.ofInvalid(module.formatId(id) + " is defined twice");
    }
    module.definitions.set(id, cursor.offset());
  }

  private void readOutsideBlock() {
    switch (cursor.opcode().opcodeClass) {
      case IGNORED, LINE -> {}
      case HEADER, NAME -> readHeaderInstruction();
      case TYPE, FORWARD_POINTER, CONSTANT, VARIABLE -> readDeclaration();
      case EXTENDED -> requireValidPosition(!isGlsl());
      case FUNCTION -> readFunction();
      case LABEL -> {
        requireValidPosition(section == Section.PARAMETERS || section == Section.BETWEEN_BLOCKS);
        section = Section.BLOCK;
        module.blocks.beginBlock(cursor);
      }
      default -> {
        requireValidPosition(
            cursor.opcode() == SpirvOpcode.OpFunctionEnd && section == Section.BETWEEN_BLOCKS);
        section = Section.BETWEEN_FUNCTIONS;
        module.blocks.endFunction();
      }
    }
  }

  private void readHeaderInstruction() {
    requireValidPosition(section == Section.HEADER || cursor.opcode() == SpirvOpcode.OpString);
    switch (cursor.opcode()) {
      case OpCapability -> readCapability();
      case OpExtension -> {
        if (!SupportedExtensions.isSupported(cursor)) {
          module.unsupportedExtensions.add(cursor.offset());
          module.unsupportedIds.enable();
        }
      }
      case OpExtInstImport -> module.payloads.set(cursor.resultId(), classifyInstructionSet());
      case OpMemoryModel -> readMemoryModel();
      case OpEntryPoint -> {
        EntryPointOperands.validateInterfaceIds(cursor);
        if (EntryPointOperands.hasSupportedStage(cursor)) {
          module.entryPoints.add(cursor.offset());
        } else {
          module.unsupportedEntryPoints.add(cursor.offset());
          module.unsupportedIds.enable();
        }
      }
      case OpExecutionMode, OpExecutionModeId -> module.executionModes.add(cursor.offset());
      case OpString, OpDecorationGroup -> {}
      default -> module.decorations.recordInstruction(cursor);
    }
  }

  private void readCapability() {
    Capability capability = Capability.find(cursor.literal(0));
    if (capability != null) {
      module.capabilities.add(capability);
    }
    if (capability == null || !capability.supported) {
      module.unsupportedIds.enable();
    }
  }

  private int classifyInstructionSet() {
    if (cursor.stringEquals(0, "GLSL.std.450")) {
      return SpirvModule.GLSL_SET;
    }
    // Versions after 100, which recent glslang writes, only add instructions.
    if (cursor.stringStartsWith(0, "NonSemantic.Shader.DebugInfo.1")) {
      return SpirvModule.DEBUG_INFO_SET;
    }
    if (cursor.stringStartsWith(0, "NonSemantic.")
        || cursor.stringEquals(0, "OpenCL.DebugInfo.100")) {
      return SpirvModule.IGNORED_SET;
    }
    module.unsupportedIds.enable();
    module.unsupportedIds.setCause(cursor.resultId(), cursor.offset());
    return SpirvModule.IGNORED_SET;
  }

  private void readMemoryModel() {
    int addressing = cursor.literal(0);
    if (addressing == PHYSICAL_32_ADDRESSING || addressing == PHYSICAL_64_ADDRESSING) {
      throw ShaderException.ofUnsupported("an OpenCL kernel module");
    }
    if (addressing != LOGICAL_ADDRESSING && addressing != PHYSICAL_STORAGE_BUFFER_ADDRESSING) {
      throw ShaderException.ofUnsupported("addressing model " + addressing);
    }
    hasMemoryModel = true;
  }

  private void readDeclaration() {
    requireValidPosition(section == Section.HEADER || section == Section.DECLARATIONS);
    section = Section.DECLARATIONS;
    module.declarations.add(cursor.offset());
    if (cursor.opcode() == SpirvOpcode.OpTypeStruct) {
      int id = cursor.resultId();
      module.payloads.set(id, module.decorations.addMembers(id, cursor.operandCount()));
    } else if (cursor.opcode().opcodeClass == OpcodeClass.VARIABLE) {
      recordUses(1, cursor.operandCount());
      module.usage.recordInstruction(cursor);
    }
  }

  private void readFunction() {
    if (cursor.opcode() == SpirvOpcode.OpFunction) {
      requireValidPosition(section == Section.DECLARATIONS || section == Section.BETWEEN_FUNCTIONS);
      section = Section.PARAMETERS;
      module.blocks.beginFunction(cursor);
    } else {
      requireValidPosition(section == Section.PARAMETERS);
      module.blocks.addParameter(cursor);
      module.usage.recordInstruction(cursor);
    }
  }

  private void readInBlock() {
    SpirvOpcode opcode = cursor.opcode();
    switch (opcode.opcodeClass) {
      case IGNORED, LINE -> {}
      case HEADER, NAME, TYPE, FORWARD_POINTER, FUNCTION, LABEL -> requireValidPosition(false);
      case PHI -> module.blocks.addPhi(cursor);
      case STRUCTURE -> {
        requireValidPosition(opcode != SpirvOpcode.OpFunctionEnd);
        module.blocks.setMerge(cursor);
      }
      case TERMINATOR -> {
        boolean hasOnlyValues = opcode == SpirvOpcode.OpEmitMeshTasksEXT;
        recordUses(0, hasOnlyValues ? cursor.operandCount() : Math.min(cursor.operandCount(), 1));
        module.blocks.endBlock(cursor);
        section = Section.BETWEEN_BLOCKS;
      }
      case EXTENDED -> {
        if (isGlsl()) {
          readStatement(2, cursor.operandCount());
        }
      }
      default -> {
        requireValidPosition(
            opcode.opcodeClass != OpcodeClass.CONSTANT || opcode == SpirvOpcode.OpUndef);
        readStatement(opcode == SpirvOpcode.OpVariable ? 1 : 0, cursor.countLeadingIds());
      }
    }
  }

  private void readStatement(int firstId, int endOfIds) {
    module.blocks.addStatement();
    recordUses(firstId, endOfIds);
    module.memberUsage.recordInstruction(cursor);
    boolean callsExcludedFunction =
        cursor.opcode() == SpirvOpcode.OpFunctionCall
            && module.unsupportedIds.contains(cursor.id(0));
    if (!callsExcludedFunction) {
      module.usage.recordInstruction(cursor);
    }
  }

  /**
   * Records the uses of the operands in [{@code firstOperand}, {@code endOperand}). Misreading a
   * literal as an id only extends that id's live range.
   */
  private void recordUses(int firstOperand, int endOperand) {
    IntColumn lastUses = module.lastUses;
    for (int i = firstOperand; i < endOperand; i++) {
      int word = cursor.literal(i);
      if (module.ids.isInRange(word)) {
        int id = module.ids.toDenseId(word);
        if (lastUses.get(id) != 0) {
          module.multiplyUsedIds.set(id);
        }
        lastUses.set(id, cursor.offset());
      }
    }
  }

  private boolean isGlsl() {
    return module.getPayload(cursor.id(0), SpirvOpcode.OpExtInstImport) == SpirvModule.GLSL_SET;
  }

  private void requireValidPosition(boolean isValid) {
    if (!isValid) {
      throw ShaderException.ofInvalid(
          section == Section.BLOCK
              ? "is not allowed before the terminator of a block"
              : "is not allowed in this section of the module");
    }
  }
}
