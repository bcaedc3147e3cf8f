package dev.kiln.ir;

/** The bits of a BARRIER's immediate. With no scope bit, it orders memory within the subgroup. */
public final class BarrierFlags {
  /** Waits for all invocations of the workgroup or patch. */
  public static final int WAIT = 1;

  public static final int ACQUIRE = 1 << 1;
  public static final int RELEASE = 1 << 2;

  // The storage classes that the barrier orders.
  public static final int BUFFERS = 1 << 3;
  public static final int SHARED = 1 << 4;
  public static final int IMAGES = 1 << 5;
  public static final int OUTPUTS = 1 << 6;

  // The memory scope.
  public static final int WORKGROUP_SCOPE = 1 << 7;
  public static final int DEVICE_SCOPE = 1 << 8;

  /** A control barrier that also orders the workgroup's accesses to the given storage classes. */
  public static final int SYNCHRONIZE_WORKGROUP = WAIT | ACQUIRE | RELEASE | WORKGROUP_SCOPE;

  private BarrierFlags() {}
}
