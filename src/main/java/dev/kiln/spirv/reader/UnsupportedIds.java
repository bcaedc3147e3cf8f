package dev.kiln.spirv.reader;

import static dev.kiln.spirv.grammar.BinaryFormat.OPCODE_MASK;

import dev.kiln.memory.ColumnArena;
import dev.kiln.memory.IntColumn;
import dev.kiln.spirv.grammar.SpirvOpcode;

/**
 * The ids whose definitions need an unsupported feature, directly or through another id. Such an id
 * is an error only when the entry point uses it. The table is enabled only for a module that
 * declares an unsupported capability, extension or instruction set.
 */
public final class UnsupportedIds {
  /** The cause of an id that needs no unsupported feature. */
  static final int NO_CAUSE = 0;

  private static final int PASSTHROUGH_DECORATION = 5250;

  private final SpirvModule module;
  // Indexed by id: the word offset of the instruction that introduces the feature.
  private final IntColumn causeOffsets;
  private boolean enabled;

  UnsupportedIds(ColumnArena arena, SpirvModule module) {
    this.module = module;
    causeOffsets = arena.newIntColumn();
  }

  void reset() {
    enabled = false;
  }

  void enable() {
    if (!enabled) {
      causeOffsets.reset(module.idBound(), NO_CAUSE);
      enabled = true;
    }
  }

  boolean isEnabled() {
    return enabled;
  }

  /** Records that {@code id} needs the feature at {@code causeOffset}, unless that is NO_CAUSE. */
  void setCause(int id, int causeOffset) {
    if (causeOffset != NO_CAUSE) {
      causeOffsets.set(id, causeOffset);
    }
  }

  int getCause(int id) {
    return enabled ? causeOffsets.get(id) : NO_CAUSE;
  }

  public boolean contains(int id) {
    return getCause(id) != NO_CAUSE;
  }

  /** Returns whether {@code id} is a variable that PassthroughNV makes an input and an output. */
  public boolean isImplicitlyUsed(int id) {
    if (!contains(id)) {
      return false;
    }
    int offset = getCause(id);
    int opcodeNumber = module.words.get(offset) & OPCODE_MASK;
    return (opcodeNumber == SpirvOpcode.OpDecorate.number
            && module.words.get(offset + 2) == PASSTHROUGH_DECORATION)
        || (opcodeNumber == SpirvOpcode.OpMemberDecorate.number
            && module.words.get(offset + 3) == PASSTHROUGH_DECORATION);
  }

  /** Throws an exception that names the feature if {@code id} needs an unsupported one. */
  public void requireSupported(int id) {
    if (contains(id)) {
      throw UnsupportedFeatureErrors.rejectInstruction(module, getCause(id));
    }
  }
}
