package dev.kiln.intel.raytracing;

/**
 * The bits of a query's state dword. They are placed so that one AND extracts the payload of the
 * next trace message, or the offset of the committed hit. The low four bits are those of the
 * message's response, on devices where it has one.
 */
final class QueryState {
  /** The last trace found a candidate. In the payload, this bit is the level of its ray. */
  static final int HAS_CANDIDATE = 1;

  // Valid only if the response has a status.
  static final int COMMITTED_TRIANGLE = 1 << 1;
  static final int COMMITTED_PROCEDURAL = 1 << 2;
  static final int PROCEDURAL_CANDIDATE = 1 << 3;
  static final int RESPONSE_MASK = 0xf;

  /** The candidate is committed, but no trace has copied it to the committed hit yet. */
  static final int PENDING_COMMIT = RayStack.CANDIDATE_HIT;

  // The commands of a trace message. The command that starts a traversal is 0.
  static final int COMMIT = 2 << 8;
  static final int CONTINUE = 3 << 8;
  static final int PAYLOAD_MASK = CONTINUE | HAS_CANDIDATE;

  /** The entire state of a query that has not been traced. */
  static final int INITIAL = 1 << 12;

  /** The shader ended the traversal. It is the sign bit, so that one comparison tests for it. */
  static final int TERMINATED = 1 << 31;

  /** A query needs another trace if these bits of its state are a positive number. */
  static final int UNFINISHED_MASK = TERMINATED | INITIAL | HAS_CANDIDATE;

  private QueryState() {}
}
