package dev.kiln.spirv;

import dev.kiln.spirv.grammar.SpirvOpcode;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;

/**
 * Applies small mutations to a module. Most keep it parseable, so that they reach the later
 * validation steps.
 */
final class SpirvMutator {
  private static final int HEADER_WORD_COUNT = 5;
  private static final int[] BOUNDARY_VALUES = {
    0, 1, 2, 3, 4, 8, 16, 31, 32, 64, -1, 1 << 16, 1 << 30, Integer.MAX_VALUE, Integer.MIN_VALUE
  };

  private final int[] original;
  private final Random random;
  private final List<int[]> instructions = new ArrayList<>();

  SpirvMutator(byte[] module, long seed) {
    original = SpirvFixture.toWords(module);
    random = new Random(seed);
  }

  byte[] generateMutant() {
    instructions.clear();
    for (int offset = HEADER_WORD_COUNT;
        offset < original.length;
        offset += original[offset] >>> 16) {
      instructions.add(Arrays.copyOfRange(original, offset, offset + (original[offset] >>> 16)));
    }
    do {
      mutateInstruction(random.nextInt(instructions.size()));
    } while (random.nextInt(4) == 0);
    int[] words =
        Arrays.copyOf(
            original,
            HEADER_WORD_COUNT
                + instructions.stream().mapToInt(candidate -> candidate.length).sum());
    int offset = HEADER_WORD_COUNT;
    for (int[] instruction : instructions) {
      System.arraycopy(instruction, 0, words, offset, instruction.length);
      offset += instruction.length;
    }
    return SpirvFixture.toBytes(words, ByteOrder.LITTLE_ENDIAN);
  }

  private void mutateInstruction(int index) {
    int[] words = instructions.get(index);
    int[] other = instructions.get(random.nextInt(instructions.size()));
    int word = words.length == 1 ? 0 : 1 + random.nextInt(words.length - 1);
    switch (random.nextInt(12)) {
      case 0, 1 -> words[word] = random.nextInt(original[3]);
      case 2, 3 -> words[word] += random.nextInt(9) - 4;
      case 4 -> words[word] = BOUNDARY_VALUES[random.nextInt(BOUNDARY_VALUES.length)];
      case 5 -> words[random.nextInt(words.length)] ^= 1 << random.nextInt(Integer.SIZE);
      case 6 -> words[word] = chooseSimilarInstruction(words)[word];
      case 7 ->
          words[0] =
              (words[0] & ~0xffff)
                  | SpirvOpcode.values()[random.nextInt(SpirvOpcode.values().length)].number;
      case 8 -> words[0] += random.nextInt(7) - 3;
      case 9 -> instructions.remove(index);
      case 10 -> {
        instructions.remove(other);
        instructions.add(index, other);
      }
      default -> {
        int[] resized =
            Arrays.copyOf(words, Math.max(1, words.length + (random.nextBoolean() ? 1 : -1)));
        resized[0] = resized.length << 16 | (words[0] & 0xffff);
        resized[resized.length - 1] += resized.length > words.length ? words[word] : 0;
        instructions.set(index, resized);
      }
    }
  }

  /**
   * Returns a random instruction with the opcode and length of {@code words}, whose operands are
   * therefore plausible.
   */
  private int[] chooseSimilarInstruction(int[] words) {
    List<int[]> candidates =
        instructions.stream()
            .filter(candidate -> candidate[0] == words[0] && candidate.length == words.length)
            .toList();
    return candidates.get(random.nextInt(candidates.size()));
  }
}
