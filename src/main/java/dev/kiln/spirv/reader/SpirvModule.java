package dev.kiln.spirv.reader;

import dev.kiln.ir.ShaderException;
import dev.kiln.memory.BitColumn;
import dev.kiln.memory.ColumnArena;
import dev.kiln.memory.IntColumn;
import dev.kiln.memory.Watchdog;
import dev.kiln.spirv.grammar.Capability;
import dev.kiln.spirv.grammar.OpcodeClass;
import dev.kiln.spirv.grammar.SpirvOpcode;
import java.util.EnumSet;
import java.util.Set;

/**
 * A module's words, and the tables that one pass over them produces, which are valid for every
 * entry point.
 */
public final class SpirvModule {
  private static final int VERSION_WORD = 1;

  // The instruction sets that OpExtInst may name.
  public static final int GLSL_SET = 1;
  public static final int DEBUG_INFO_SET = 2;
  static final int IGNORED_SET = 3;

  public final IntColumn words;
  final IdRemapper ids;
  public final DecorationTable decorations;
  public final BlockTable blocks;
  public final VariableUsage usage;
  public final TemporaryVariables temporaries;
  public final BlockMemberUsage memberUsage;
  public final UnsupportedIds unsupportedIds;

  /** For each id, the offset of the instruction that defines it, or 0. */
  public final IntColumn definitions;

  /** For each id, the offset of the last instruction of a function that may use it, or 0. */
  public final IntColumn lastUses;

  /** The ids that may have more than one use, or a phi among their uses. */
  public final BitColumn multiplyUsedIds;

  /**
   * Indexed by id. For a structure, the decoration target of its first member; for an imported
   * instruction set, its {@code _SET} constant; for a function, its index; for a label, its block.
   */
  public final IntColumn payloads;

  // The offsets of instructions of each kind.
  public final IntColumn entryPoints;
  public final IntColumn unsupportedEntryPoints;
  final IntColumn unsupportedExtensions;
  public final IntColumn executionModes;
  public final IntColumn declarations;
  public final IntColumn matrixAccesses;

  final Set<Capability> capabilities = EnumSet.noneOf(Capability.class);

  private final InstructionCursor definition;
  private final Watchdog watchdog;

  public SpirvModule(ColumnArena arena) {
    watchdog = arena.watchdog();
    words = arena.newIntColumn();
    ids = new IdRemapper(arena);
    definitions = arena.newIntColumn();
    lastUses = arena.newIntColumn();
    multiplyUsedIds = arena.newBitColumn();
    payloads = arena.newIntColumn();
    entryPoints = arena.newIntColumn();
    unsupportedEntryPoints = arena.newIntColumn();
    unsupportedExtensions = arena.newIntColumn();
    executionModes = arena.newIntColumn();
    declarations = arena.newIntColumn();
    matrixAccesses = arena.newIntColumn();
    definition = createCursor();
    decorations = new DecorationTable(arena);
    blocks = new BlockTable(arena, this);
    usage = new VariableUsage(arena, this);
    temporaries = new TemporaryVariables(arena, this);
    memberUsage = new BlockMemberUsage(arena, this);
    unsupportedIds = new UnsupportedIds(arena, this);
  }

  void reset(int declaredBound) {
    ids.reset(declaredBound, words.size());
    int idBound = ids.count();
    definitions.reset(idBound, 0);
    lastUses.reset(idBound, 0);
    multiplyUsedIds.reset(idBound);
    payloads.reset(idBound, 0);
    executionModes.clear();
    declarations.clear();
    matrixAccesses.clear();
    decorations.reset(idBound);
    blocks.reset(idBound);
    usage.reset(idBound);
    temporaries.reset(idBound);
    memberUsage.reset(idBound);
    unsupportedIds.reset();
    unsupportedEntryPoints.clear();
    unsupportedExtensions.clear();
    capabilities.clear();
  }

  /** The header's version word, such as 0x0001_0600 for SPIR-V 1.6. */
  public int version() {
    return words.get(VERSION_WORD);
  }

  public boolean declares(Capability capability) {
    return capabilities.contains(capability);
  }

  public InstructionCursor createCursor() {
    return new InstructionCursor(words, ids, watchdog);
  }

  public int idBound() {
    return ids.count();
  }

  /** Formats {@code id} as it is numbered in the module, for an error message. */
  public String formatId(int id) {
    return ids.formatId(id);
  }

  /**
   * Returns a cursor on the instruction that defines {@code id}. The cursor is valid until the next
   * call.
   */
  public InstructionCursor getDefinition(int id) {
    int offset = definitions.get(id);
    if (offset == 0) {
      unsupportedIds.requireSupported(id);
      throw ShaderException.ofInvalid(formatId(id) + " is not defined");
    }
    definition.moveTo(offset);
    return definition;
  }

  /** Returns the opcode of the instruction that defines {@code id}, or OpNop if it is undefined. */
  public SpirvOpcode getDefiningOpcode(int id) {
    int offset = definitions.get(id);
    return offset == 0 ? SpirvOpcode.OpNop : definition.readOpcodeAt(offset);
  }

  public boolean isDefinedBy(int id, SpirvOpcode opcode) {
    return getDefiningOpcode(id) == opcode;
  }

  public boolean isConstant(int id) {
    return getDefiningOpcode(id).opcodeClass == OpcodeClass.CONSTANT;
  }

  /**
   * Returns the entry of {@link #payloads} for {@code id}, which must be defined by {@code opcode}.
   */
  public int getPayload(int id, SpirvOpcode opcode) {
    if (!isDefinedBy(id, opcode)) {
      unsupportedIds.requireSupported(id);
      throw ShaderException.ofInvalid(formatId(id) + " is not the result of an " + opcode);
    }
    return payloads.get(id);
  }

  /** Returns the word count of each case literal of an OpSwitch on {@code selector}. */
  public int getSwitchLiteralWordCount(int selector) {
    InstructionCursor value = getDefinition(selector);
    if (value.opcode().opcodeClass.leadingWordCount == OpcodeClass.Format.TYPED_RESULT) {
      InstructionCursor type = getDefinition(value.resultTypeId());
      if (type.opcode() == SpirvOpcode.OpTypeInt) {
        return type.literal(0) > Integer.SIZE ? 2 : 1;
      }
    }
    throw ShaderException.ofInvalid(
        "OpSwitch selector " + formatId(selector) + " is not an integer");
  }
}
