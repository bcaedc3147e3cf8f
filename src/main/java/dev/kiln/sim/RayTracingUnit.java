package dev.kiln.sim;

import dev.kiln.intel.device.DeviceFeature;
import dev.kiln.intel.device.DeviceInfo;

/** Executes the synchronous trace message, which advances one ray query in each lane. */
final class RayTracingUnit {
  private static final int SYNCHRONOUS_DWORD = 4;
  private static final int GLOBALS_ALIGNMENT = 64;

  // The commands in bits 10:8 of a lane's payload. Command 1 forwards a ray to an instance.
  private static final int START = 0;
  private static final int COMMIT = 2;
  private static final int CONTINUE = 3;

  private static final int PAYLOAD_FIELDS = 0x707;
  private static final int STATUS_MASK = 0xf;

  private RayTracingUnit() {}

  static void executeMessage(SendMessage message) {
    DeviceInfo device = message.deviceInfo();
    int laneCount = message.isDescriptorBitSet(8) ? 16 : 8;
    if (!device.has(DeviceFeature.RAY_TRACING)
        || laneCount < device.minSimdWidth()
        || (message.getDescriptorField(19, 0) & ~(1 << 8)) != 0
        || message.readHeaderDword(SYNCHRONOUS_DWORD) != 1) {
      throw message.createUnsupportedError();
    }
    int vectorBytes = message.computeVectorBytes(laneCount, Integer.BYTES);
    message.requireWidth(laneCount);
    message.requireLengths(device.registerBytes() + vectorBytes, vectorBytes);
    AddressSpace memory = message.device.memory().space();
    long base = readStackBase(memory, message.readPayload(0, Long.BYTES));
    // The response overwrites inactive lanes too.
    message.writeAcknowledgment();
    for (int lane = 0; lane < laneCount; lane++) {
      if (message.isEnabled(lane)) {
        int stackId =
            ThreadLocation.GLOBAL_SUBSLICE * RayStacks.STACKS_PER_SUBSLICE
                + message.thread.location().getRayStackId(device, lane);
        var stack = new RayStackView(device, memory, base - (stackId + 1L) * RayStacks.STACK_BYTES);
        int status = advanceQuery(stack, message.readDword(device.registerBytes(), lane));
        if (device.has(DeviceFeature.RAY_QUERY_STATUS)) {
          long reservedBits = PoisonPattern.createValue(lane) & ~STATUS_MASK;
          message.writeResponse(lane * Integer.BYTES, Integer.BYTES, reservedBits | status);
        }
      }
    }
  }

  private static long readStackBase(AddressSpace memory, long globals) {
    memory.requireAligned(globals, GLOBALS_ALIGNMENT);
    long levelCount = memory.read(globals + RayStacks.LEVEL_COUNT_FIELD, 1) & 7;
    if (levelCount != RayStacks.LEVEL_COUNT) {
      throw SimulationException.ofUnsupported("ray tracing with " + levelCount + " BVH levels");
    }
    return memory.read(globals + RayStacks.BASE_FIELD, Long.BYTES);
  }

  /**
   * Traverses to the next candidate or to the end, and returns the status. A hit record that Mesa
   * and IGC do not rely on is left unchanged.
   */
  private static int advanceQuery(RayStackView stack, int payload) {
    int level = BitExtraction.extractUnsigned(payload, 2, 0);
    int command = BitExtraction.extractUnsigned(payload, 10, 8);
    if ((payload & ~PAYLOAD_FIELDS) != 0
        || level >= (command == START ? 1 : RayStacks.LEVEL_COUNT)) {
      throw new SimulationException("invalid trace payload 0x%x".formatted(payload));
    }
    var traversal = new BvhTraversal(stack);
    switch (command) {
      case START -> traversal.start();
      case COMMIT -> traversal.resume(level, stack.readCandidateToCommit());
      case CONTINUE -> traversal.resume(level, stack.readHit(RayStackView.COMMITTED_HIT));
      default -> throw SimulationException.ofUnsupported("trace command " + command);
    }
    RayHit committed = traversal.committedHit();
    RayHit candidate = traversal.candidate();
    if (committed.isValid() || candidate != null) {
      stack.writeHit(RayStackView.COMMITTED_HIT, committed);
    }
    int status = committed.isValid() ? (committed.isProcedural() ? 4 : 2) : 0;
    if (candidate == null) {
      return status;
    }
    stack.writeHit(RayStackView.CANDIDATE_HIT, candidate);
    return status | 1 | (candidate.isProcedural() ? 8 : 0);
  }
}
