package dev.kiln.tools.interpreter;

import dev.kiln.ir.Ir;
import java.util.List;

/** The state shared by the subgroups of a workgroup, a patch or a single batch of invocations. */
final class WorkgroupState {
  final IrSnapshot snapshot;
  final UndefinedValueTracker tracker;
  final DescriptorResolver descriptors;
  final ShadowMemory sharedMemory;
  final ShadowMemory taskPayload;
  final int id;
  int lastBarrier;

  WorkgroupState(
      IrSnapshot snapshot, DescriptorResolver descriptors, UndefinedValueTracker tracker) {
    this.snapshot = snapshot;
    this.descriptors = descriptors;
    this.tracker = tracker;
    sharedMemory = tracker.allocateTemporary("shared", snapshot.info().sharedBytes);
    taskPayload = tracker.allocateTemporary("task payload", snapshot.info().payloadBytes);
    id = tracker.allocateWorkgroupId();
  }

  /** Runs each subgroup to its next barrier in round-robin order, until all have terminated. */
  void runSubgroups(List<Subgroup> subgroups) {
    for (int waitingCount = subgroups.size();
        waitingCount > 0;
        lastBarrier = tracker.advanceClock()) {
      int expectedBarrier = Ir.NONE;
      waitingCount = 0;
      for (Subgroup subgroup : subgroups) {
        int barrier = subgroup.runToBarrier();
        if (subgroup != subgroups.getFirst() && barrier != expectedBarrier) {
          tracker.reportUndefinedBehavior("barrier in divergent control flow");
        }
        expectedBarrier = barrier;
        waitingCount += barrier == Ir.NONE ? 0 : 1;
      }
    }
  }
}
