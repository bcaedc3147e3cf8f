package dev.kiln.spirv.core;

import dev.kiln.memory.ColumnArena;
import dev.kiln.memory.IntColumn;
import dev.kiln.spirv.grammar.SpirvOpcode;
import dev.kiln.spirv.reader.DebugInfo;
import dev.kiln.spirv.reader.InstructionCursor;
import org.jspecify.annotations.Nullable;

/**
 * Tracks OpLine and DebugLine. For error messages, the IR needs only the lines of the entry point's
 * file, and an instruction from another file keeps the line of its call. With a {@link
 * SourceLocationTable}, it receives the file, the line and the calls that lead there.
 */
public final class DebugLineTracker extends InstructionTranslator {
  /** With a table, the location of each active call. */
  private final IntColumn callLocations;

  private @Nullable SourceLocationTable locations;
  private String fileName = "";
  private int file;
  private int line;

  public DebugLineTracker(ColumnArena arena, TranslationContext context) {
    super(context);
    callLocations = arena.newIntColumn();
  }

  public void setLocationTable(@Nullable SourceLocationTable locations) {
    this.locations = locations;
  }

  public void reset() {
    callLocations.clear();
    file = 0;
    line = 0;
  }

  /** Returns the current line, or with a table the index of the current location. */
  public int line() {
    return line;
  }

  public void enterCall() {
    if (locations != null) {
      callLocations.add(line);
    }
  }

  /** Returns to the caller's location, if a terminator has ended one or more functions. */
  public void leaveCalls() {
    if (callLocations.size() > context.callDepth) {
      setLine(callLocations.get(context.callDepth));
      callLocations.resize(context.callDepth);
    }
  }

  public void readLine() {
    if (cursor.opcode() == SpirvOpcode.OpLine) {
      setLocation(cursor.id(0), cursor.literal(1));
    }
  }

  public void readDebugInfo() {
    if (DebugInfo.isInstruction(cursor, DebugInfo.LINE)) {
      InstructionCursor source = module.getDefinition(cursor.id(DebugInfo.FIRST_OPERAND));
      requireOperand(
          DebugInfo.isInstruction(source, DebugInfo.SOURCE),
          DebugInfo.FIRST_OPERAND,
          "must be a DebugSource");
      setLocation(
          source.id(DebugInfo.FIRST_OPERAND),
          (int) getConstantOperand(DebugInfo.FIRST_OPERAND + 1));
    }
  }

  private void setLocation(int fileId, int lineNumber) {
    if (fileId != file && (file == 0 || context.callDepth == 0 || locations != null)) {
      requireId(
          module.isDefinedBy(fileId, SpirvOpcode.OpString),
          fileId,
          "file name %s is not an OpString");
      fileName = locations == null ? "" : module.getDefinition(fileId).readString(0);
      file = fileId;
    }
    if (locations != null) {
      int caller = callLocations.isEmpty() ? 0 : callLocations.last();
      setLine(lineNumber <= 0 ? caller : locations.addLocation(fileName, lineNumber, caller));
    } else if (fileId == file) {
      setLine(Math.max(lineNumber, 0));
    }
  }

  private void setLine(int newLine) {
    line = newLine;
    builder.setLine(newLine);
  }
}
