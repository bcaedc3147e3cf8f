package dev.kiln.intel.schedule;

import dev.kiln.memory.ColumnArena;
import dev.kiln.memory.LongColumn;

/**
 * A priority queue of instruction indices, ordered by key and then by index. The minimum is stored
 * outside the heap, because the scheduler inspects it far more often than it removes it.
 */
final class InstructionPriorityQueue {
  private static final long EMPTY = Long.MAX_VALUE;

  private final LongColumn heap;
  private long first = EMPTY;

  InstructionPriorityQueue(ColumnArena arena) {
    heap = arena.newLongColumn();
  }

  void clear() {
    heap.clear();
    first = EMPTY;
  }

  boolean isEmpty() {
    return first == EMPTY;
  }

  /** Returns the minimum key, or {@link Integer#MAX_VALUE} if the queue is empty. */
  int firstKey() {
    return (int) (first >> Integer.SIZE);
  }

  int firstInst() {
    return (int) first;
  }

  void add(int key, int inst) {
    long entry = (long) key << Integer.SIZE | inst;
    long displaced = Math.max(entry, first);
    first = Math.min(entry, first);
    if (displaced != EMPTY) {
      addToHeap(displaced);
    }
  }

  int removeFirst() {
    int inst = firstInst();
    first = heap.isEmpty() ? EMPTY : removeFromHeap();
    return inst;
  }

  private void addToHeap(long entry) {
    int index = heap.size();
    heap.resize(index + 1);
    while (index > 0) {
      long parent = heap.get((index - 1) >> 1);
      if (parent < entry) {
        break;
      }
      heap.set(index, parent);
      index = (index - 1) >> 1;
    }
    heap.set(index, entry);
  }

  private long removeFromHeap() {
    long minimum = heap.get(0);
    int last = heap.size() - 1;
    long entry = heap.get(last);
    int index = 0;
    for (int child = 1; child < last; child = 2 * index + 1) {
      long left = heap.get(child);
      long right = heap.get(child + 1);
      long smaller = Math.min(left, right);
      if (entry <= smaller) {
        break;
      }
      heap.set(index, smaller);
      index = child + (right < left ? 1 : 0);
    }
    heap.set(index, entry);
    heap.resize(last);
    return minimum;
  }
}
