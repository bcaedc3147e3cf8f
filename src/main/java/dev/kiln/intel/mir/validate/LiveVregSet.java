package dev.kiln.intel.mir.validate;

import java.util.Arrays;

/** A sparse set of vregs that also counts its members for each coalescing leader. */
final class LiveVregSet {
  private final int[] leaders;
  private final int[] members;
  private final int[] memberIndices;
  private final int[] countsByLeader;
  private int size;

  /** Creates an empty set; {@code leaders} has the leader of each vreg. */
  LiveVregSet(int[] leaders) {
    this.leaders = leaders;
    members = new int[leaders.length];
    memberIndices = new int[leaders.length];
    countsByLeader = new int[leaders.length];
  }

  void add(int vreg) {
    if (!contains(vreg)) {
      memberIndices[vreg] = size;
      members[size++] = vreg;
      countsByLeader[leaders[vreg]]++;
    }
  }

  void remove(int vreg) {
    if (contains(vreg)) {
      int lastMember = members[--size];
      members[memberIndices[vreg]] = lastMember;
      memberIndices[lastMember] = memberIndices[vreg];
      countsByLeader[leaders[vreg]]--;
    }
  }

  void clear() {
    while (size > 0) {
      countsByLeader[leaders[members[--size]]]--;
    }
  }

  boolean hasMemberWithLeader(int leader) {
    return countsByLeader[leader] > 0;
  }

  int[] toArray() {
    return Arrays.copyOf(members, size);
  }

  private boolean contains(int vreg) {
    return memberIndices[vreg] < size && members[memberIndices[vreg]] == vreg;
  }
}
