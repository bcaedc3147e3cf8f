package dev.kiln.sim;

import dev.kiln.intel.device.DeviceFeature;
import dev.kiln.intel.device.DeviceInfo;

/** One lane's ray stack in memory: its hit records, and a ray and a trail for each BVH level. */
final class RayStackView {
  static final int COMMITTED_HIT = 0;
  static final int CANDIDATE_HIT = 32;

  /**
   * The size of a level's traversal state. Its format is the simulator's own, because shaders only
   * copy it.
   */
  static final int TRAIL_BYTES = 32;

  private static final int RAYS = 64;
  private static final int RAY_BYTES = 64;
  private static final int TRAILS = 192;

  private static final int NARROW_POINTER_BYTES = 6;
  private static final int NODE_SHIFT = 6;
  private static final int UNORM_MAX = 0xff_ffff;

  final AddressSpace memory;
  final boolean hasWidePointers;

  private final boolean hasStatus;
  private final long address;

  RayStackView(DeviceInfo device, AddressSpace memory, long address) {
    this.memory = memory;
    this.address = address;
    hasWidePointers = device.has(DeviceFeature.WIDE_BVH_POINTERS);
    hasStatus = device.has(DeviceFeature.RAY_QUERY_STATUS);
  }

  Ray readRay(int level) {
    long start = address + RAYS + (long) level * RAY_BYTES;
    var ray = new Ray();
    for (int axis = 0; axis < Ray.AXIS_COUNT; axis++) {
      ray.origin[axis] = readFloat(start + 4L * axis);
      ray.direction[axis] = readFloat(start + 12 + 4L * axis);
    }
    ray.minDistance = readFloat(start + 24);
    ray.maxDistance = readFloat(start + 28);
    ray.root = readPointer(start + 32);
    ray.instance = readPointer(start + (hasWidePointers ? 40 : 56));
    ray.flags = (int) memory.read(start + (hasWidePointers ? 48 : 38), Short.BYTES);
    ray.mask = (int) memory.read(start + (hasWidePointers ? 50 : 62), Byte.BYTES);
    return ray;
  }

  void writeRay(int level, Ray ray) {
    long start = address + RAYS + (long) level * RAY_BYTES;
    for (int axis = 0; axis < Ray.AXIS_COUNT; axis++) {
      writeFloat(start + 4L * axis, (float) ray.origin[axis]);
      writeFloat(start + 12 + 4L * axis, (float) ray.direction[axis]);
    }
    writeFloat(start + 24, ray.minDistance);
    writeFloat(start + 28, ray.maxDistance);
    memory.write(start + 32, Long.BYTES, ray.root);
    memory.write(start + (hasWidePointers ? 40 : 56), Long.BYTES, ray.instance);
    memory.write(start + (hasWidePointers ? 48 : 38), Short.BYTES, ray.flags);
    memory.write(start + (hasWidePointers ? 50 : 62), Byte.BYTES, ray.mask);
  }

  RayHit readHit(int offset) {
    long start = address + offset;
    return new RayHit(
        readFloat(start),
        readBarycentric(start + 4),
        readBarycentric(start + 8),
        (int) memory.read(start + 12, Integer.BYTES),
        readLeafPointer(start + 16),
        readLeafPointer(start + 24));
  }

  /** Only a device that reports the status makes the hit valid if the shader has not. */
  RayHit readCandidateToCommit() {
    RayHit hit = readHit(CANDIDATE_HIT);
    return hit.withBits((hit.bits() & ~RayHit.DONE) | (hasStatus ? RayHit.VALID : 0));
  }

  /** The bits that locate a hit group, which ray queries do not use, get a poison pattern. */
  void writeHit(int offset, RayHit hit) {
    long start = address + offset;
    writeFloat(start, hit.t());
    writeBarycentric(start + 4, hit.u());
    writeBarycentric(start + 8, hit.v());
    memory.write(start + 12, Integer.BYTES, hit.bits());
    writeLeafPointer(start + 16, hit.leaf());
    writeLeafPointer(start + 24, hit.instance());
  }

  byte[] readTrail(int level) {
    byte[] trail = new byte[TRAIL_BYTES];
    for (int i = 0; i < TRAIL_BYTES; i += Long.BYTES) {
      LittleEndian.set(trail, i, Long.BYTES, memory.read(getTrailAddress(level) + i, Long.BYTES));
    }
    return trail;
  }

  void writeTrail(int level, byte[] trail) {
    for (int i = 0; i < TRAIL_BYTES; i += Long.BYTES) {
      memory.write(getTrailAddress(level) + i, Long.BYTES, LittleEndian.get(trail, i, Long.BYTES));
    }
  }

  float readFloat(long source) {
    return Float.intBitsToFloat((int) memory.read(source, Float.BYTES));
  }

  /** Reads a pointer of a ray or of an instance leaf. */
  long readPointer(long source) {
    return BitExtraction.signExtend(
        memory.read(source, Long.BYTES), hasWidePointers ? Long.BYTES : NARROW_POINTER_BYTES);
  }

  private long getTrailAddress(int level) {
    return address + TRAILS + (long) level * TRAIL_BYTES;
  }

  private void writeFloat(long destination, float value) {
    memory.write(destination, Float.BYTES, Float.floatToRawIntBits(value));
  }

  private float readBarycentric(long source) {
    return hasWidePointers
        ? (float) (memory.read(source, Integer.BYTES) & UNORM_MAX) / UNORM_MAX
        : readFloat(source);
  }

  private void writeBarycentric(long destination, float weight) {
    if (hasWidePointers) {
      long poison = PoisonPattern.createValue(1) & ~UNORM_MAX;
      memory.write(destination, Integer.BYTES, poison | Math.round((double) weight * UNORM_MAX));
    } else {
      writeFloat(destination, weight);
    }
  }

  private long readLeafPointer(long source) {
    long bits = memory.read(source, Long.BYTES);
    return hasWidePointers
        ? bits >> NODE_SHIFT << NODE_SHIFT
        : BitExtraction.signExtend(bits << NODE_SHIFT, NARROW_POINTER_BYTES);
  }

  private void writeLeafPointer(long destination, long leaf) {
    long mask = hasWidePointers ? -1L << NODE_SHIFT : (1L << 42) - 1;
    long bits = hasWidePointers ? leaf : leaf >> NODE_SHIFT;
    memory.write(destination, Long.BYTES, (bits & mask) | (PoisonPattern.createValue(0) & ~mask));
  }
}
