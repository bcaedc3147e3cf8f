package dev.kiln.spirv.reader;

import dev.kiln.elf.OpenGlResource;
import dev.kiln.elf.format.Table;
import dev.kiln.ir.ShaderException;
import dev.kiln.memory.IntColumn;
import dev.kiln.spirv.grammar.SpirvOpcode;

/**
 * Reads the words that the OpenGL linker embeds in a lowered module for the metadata. They are in
 * the source extensions that directly follow the execution modes. Each is {@link #PREFIX} and then
 * a letter from '@' to 'O' for each four bits, the lowest first.
 */
public final class EmbeddedResources {
  /** It fills whole words. */
  public static final String PREFIX = "Kiln.OpenGL:";

  public static final char FIRST_DIGIT = '@';

  private static final int PREFIX_WORD_COUNT = PREFIX.length() / Integer.BYTES;

  private static final int KIND_COUNT = OpenGlResource.Kind.values().length;

  /** The words of a row at which the offset and size of its name, type and initial value start. */
  private static final int[] RANGE_FIELDS = {1, 3, 15};

  private final SpirvModule module;
  private final InstructionCursor cursor;

  public EmbeddedResources(SpirvModule module) {
    this.module = module;
    cursor = module.createCursor();
  }

  /** Returns whether the module is a result of the OpenGL linker. */
  public boolean exist() {
    return isResourceAt(findStart());
  }

  /** Copies the embedded words, if there are any, to the empty {@code output}. */
  public void copyWords(IntColumn output) {
    for (int offset = findStart(); isResourceAt(offset); offset = cursor.end()) {
      for (int word = offset + 1 + PREFIX_WORD_COUNT; word + 2 < cursor.end(); word += 2) {
        output.add(decodeHalf(word) | decodeHalf(word + 1) << Short.SIZE);
      }
    }
    int rowWordCount = output.isEmpty() ? 0 : output.get(0);
    if (rowWordCount % Table.OPENGL_RESOURCES.rowWords() != 0
        || Integer.compareUnsigned(rowWordCount, Math.max(output.size() - 1, 0)) > 0) {
      throw ShaderException.ofInvalid("the source extension " + PREFIX + " is truncated");
    }
    int dataBytes = (output.size() - 1 - rowWordCount) * Integer.BYTES;
    for (int row = 1; row <= rowWordCount; row += Table.OPENGL_RESOURCES.rowWords()) {
      if (!isValidRow(output, row, dataBytes)) {
        throw ShaderException.ofInvalid(
            "the source extension " + PREFIX + " has an invalid resource at word " + row);
      }
    }
  }

  /** The rows are copied to the ELF file, whose reader checks the same fields. */
  private static boolean isValidRow(IntColumn words, int row, int dataBytes) {
    boolean isValid = Integer.compareUnsigned(words.get(row), KIND_COUNT) < 0;
    for (int field : RANGE_FIELDS) {
      int offset = words.get(row + field);
      int size = words.get(row + field + 1);
      isValid &= offset >= 0 && size >= 0 && size <= dataBytes - offset;
    }
    return isValid;
  }

  private int decodeHalf(int wordOffset) {
    int digits = module.words.get(wordOffset) & 0x0f0f0f0f;
    int bytes = (digits | digits >>> 4) & 0x00ff00ff;
    return (bytes | bytes >>> Byte.SIZE) & 0xffff;
  }

  private int findStart() {
    IntColumn preceding =
        module.executionModes.isEmpty() ? module.entryPoints : module.executionModes;
    cursor.moveTo(preceding.last());
    return cursor.end();
  }

  private boolean isResourceAt(int offset) {
    if (module.words.get(offset) << Short.SIZE
        != SpirvOpcode.OpSourceExtension.number << Short.SIZE) {
      return false;
    }
    cursor.moveTo(offset);
    return cursor.stringStartsWith(0, PREFIX);
  }
}
