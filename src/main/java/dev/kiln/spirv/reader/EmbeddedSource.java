package dev.kiln.spirv.reader;

import static dev.kiln.spirv.grammar.BinaryFormat.HEADER_WORD_COUNT;

import dev.kiln.ir.ShaderException;
import dev.kiln.spirv.grammar.SpirvOpcode;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.regex.Pattern;

/** Extracts the source text that a module embeds in OpSource or DebugSource. Only tools use it. */
public final class EmbeddedSource {
  /** For SPIR-V 1.0, glslang writes its options before the text and then resets the line number. */
  private static final Pattern PREAMBLE =
      Pattern.compile("\\A(?:// OpModuleProcessed .*\n)++#line 1\n");

  private final SpirvModule module;
  private final InstructionCursor cursor;
  private final Map<String, StringBuilder> texts = new LinkedHashMap<>();

  /** The text that a continuation extends. */
  private StringBuilder text = new StringBuilder();

  private EmbeddedSource(SpirvModule module) {
    this.module = module;
    cursor = module.createCursor();
  }

  /** Returns the text of each file in module order, or none if their instructions are malformed. */
  public static Map<String, String> readTexts(SpirvModule module) {
    EmbeddedSource source = new EmbeddedSource(module);
    try {
      source.readInstructions();
    } catch (ShaderException malformed) {
      return Map.of();
    }
    Map<String, String> texts = new LinkedHashMap<>();
    source.texts.forEach((file, text) -> texts.put(file, PREAMBLE.matcher(text).replaceFirst("")));
    return Collections.unmodifiableMap(texts);
  }

  private void readInstructions() {
    for (int offset = HEADER_WORD_COUNT; offset < module.words.size(); offset = cursor.end()) {
      cursor.moveTo(offset);
      if (cursor.opcode() == SpirvOpcode.OpSourceContinued) {
        text.append(cursor.readString(0));
      } else if (DebugInfo.isInstruction(cursor, DebugInfo.SOURCE_CONTINUED)) {
        text.append(readStringOperand(2));
      } else if (cursor.opcode() == SpirvOpcode.OpSource && cursor.hasOperand(3)) {
        beginText(cursor.readString(3));
      } else if (DebugInfo.isInstruction(cursor, DebugInfo.SOURCE) && cursor.hasOperand(3)) {
        beginText(readStringOperand(3));
      }
    }
  }

  private void beginText(String firstChunk) {
    text = new StringBuilder(firstChunk);
    if (!firstChunk.isEmpty()) {
      texts.putIfAbsent(readStringOperand(2), text);
    }
  }

  /**
   * Returns the OpString that {@code operand} refers to, or an empty string. Other instruction sets
   * use the same instruction numbers, but never with string operands.
   */
  private String readStringOperand(int operand) {
    int id = cursor.id(operand);
    return module.isDefinedBy(id, SpirvOpcode.OpString)
        ? module.getDefinition(id).readString(0)
        : "";
  }
}
