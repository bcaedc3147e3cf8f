package dev.kiln.elf;

import java.util.List;

/**
 * The layout of the push data that every thread of a draw or dispatch receives: push constants in
 * the graphics stages, cross-thread data in compute. Bytes that no value covers are never read.
 *
 * @param startRegister the first register of the data, which follows the stage's fixed payload
 * @param bytes the size, a multiple of 32
 * @param values the ranges that it contains
 */
public record PushLayout(int startRegister, int bytes, List<PushedValue> values) {
  /** Copies the list. */
  public PushLayout {
    values = List.copyOf(values);
  }

  /** Returns the first register after the push data, where a graphics stage's inputs start. */
  public int endRegister(Device.Architecture architecture) {
    return startRegister + Math.ceilDiv(bytes, architecture.registerBytes());
  }
}
