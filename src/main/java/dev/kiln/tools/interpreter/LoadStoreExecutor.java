package dev.kiln.tools.interpreter;

import dev.kiln.ir.InstructionFlags;
import dev.kiln.ir.MemoryAccessFlags;
import dev.kiln.ir.Op;
import dev.kiln.ir.Type;
import java.nio.ByteBuffer;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Executes loads, stores and atomics. Outside the bounds of a buffer, a load is undefined and a
 * store is discarded; in other address spaces an out-of-bounds store is undefined behavior.
 */
final class LoadStoreExecutor {
  /** The start offset of an access, and the byte range that is in bounds for it. */
  private record AccessRange(ShadowMemory memory, long offset, int start, int end) {
    AccessRange(ShadowMemory memory, long offset) {
      this(memory, offset, 0, memory.size());
    }

    boolean contains(int byteOffset, int size) {
      return offset >= start && offset + byteOffset + size <= end;
    }

    int computeOffset(int byteOffset) {
      return (int) offset + byteOffset;
    }
  }

  private final Subgroup subgroup;
  private final UndefinedValueTracker tracker;
  private final DescriptorResolver descriptors;
  private final ShaderInfoSnapshot info;

  /** Each element stores one private array for all lanes, in lane order. */
  private final @Nullable ShadowMemory[] privateArrays;

  LoadStoreExecutor(Subgroup subgroup) {
    this.subgroup = subgroup;
    tracker = subgroup.tracker;
    descriptors = subgroup.group.descriptors;
    info = subgroup.snapshot.info();
    privateArrays = new ShadowMemory[info.privateBytes.length];
  }

  void executeLoad(InstructionSnapshot inst, int lane) {
    AccessRange range = resolveRange(inst, lane);
    int size = Type.byteSize(inst.type());
    int count = Type.componentCount(inst.type());
    boolean defined = range != null && isAddressDefined(inst, lane, range);
    // A vector may be loaded with one message, so a partly out-of-bounds load makes all components
    // undefined.
    if (!(defined && range != null && range.contains(0, size * count))) {
      defined = false;
      if (!isBuffer(inst) || isUnchecked(inst)) {
        tracker.recordPossibleFault();
      }
    }
    // Generated pointers may overlap, so memory that is declared invariant may be in a data race.
    boolean mayRace = inst.op() == Op.LOAD || getAddressSpace(inst) == MemoryAccessFlags.GLOBAL;
    for (int component = 0; component < count; component++) {
      LaneValue value = LaneValue.ZERO;
      if (range != null && range.contains(component * size, size)) {
        int byteOffset = range.computeOffset(component * size);
        range.memory.initializeRange(byteOffset, size, inst, component);
        value =
            mayRace && defined
                ? range.memory.load(byteOffset, size, subgroup.createAccessor(lane))
                : range.memory.readUntracked(byteOffset, size);
      }
      subgroup.setResult(inst, component, lane, value.withDefinedness(defined));
    }
  }

  void executeStore(InstructionSnapshot inst, int lane) {
    int size = Type.byteSize(subgroup.snapshot.instruction(inst.operand(2)).type());
    int count = inst.operandCount() - 2;
    AccessRange range = resolveWriteRange(inst, lane, size * count);
    for (int i = 0; range != null && i < count && range.contains(i * size, size); i++) {
      boolean isDefined =
          range.contains(0, size * count) && !LaneVector.hasLane(subgroup.indeterminateMask, lane);
      LaneValue value = subgroup.readOperand(inst, 2 + i, lane).withDefinedness(isDefined);
      range.memory.store(range.computeOffset(i * size), size, value, subgroup.createAccessor(lane));
    }
  }

  void executeAtomic(InstructionSnapshot inst, int lane) {
    int size = Type.byteSize(inst.type());
    AccessRange range = resolveWriteRange(inst, lane, size);
    boolean isInBounds = range != null && range.contains(0, size);
    subgroup.setResult(
        inst,
        0,
        lane,
        range != null && isInBounds
            ? AtomicExecutor.executeAtomic(
                subgroup, inst, lane, range.memory, range.computeOffset(0))
            : LaneValue.UNKNOWN);
  }

  void queryBufferSize(InstructionSnapshot inst, int lane) {
    ShadowMemory buffer = descriptors.findMemory(subgroup.readOperand(inst, 0, lane));
    subgroup.setResult(
        inst, 0, lane, buffer == null ? LaneValue.UNKNOWN : LaneValue.of(buffer.size()));
  }

  /**
   * Marks as undefined all memory that the store or atomic {@code inst} could write in {@code
   * lanes}, for any operands.
   */
  void invalidateWriteTarget(InstructionSnapshot inst, int lanes) {
    InstructionSnapshot base = subgroup.snapshot.instruction(inst.operand(0));
    if (inst.op() == Op.STORE && getAddressSpace(inst) == MemoryAccessFlags.PRIVATE) {
      for (int lane = LaneVector.findFirstLane(lanes);
          lane < LaneVector.MAX_LANES;
          lane = LaneVector.findNextLane(lanes, lane)) {
        AccessRange array = resolvePrivateOffset((int) base.constant(), lane, 0);
        array.memory.markUndefined(array.start, array.end - array.start);
      }
    } else if ((lanes & ~subgroup.helperMask) == 0) {
      return;
    } else if (base.op() == Op.RESOURCE) {
      descriptors.invalidateResource(base.immediate(0));
    } else if (base.op() == Op.NOP) {
      boolean isPayload = getAddressSpace(inst) == MemoryAccessFlags.TASK_PAYLOAD;
      (isPayload ? subgroup.group.taskPayload : subgroup.group.sharedMemory).markAllRaced();
    } else {
      tracker.reportUndefinedBehavior("a branch depends on an undefined or inexact value");
    }
  }

  /** Returns null if the write is discarded. */
  private @Nullable AccessRange resolveWriteRange(InstructionSnapshot inst, int lane, int size) {
    if (LaneVector.hasLane(subgroup.helperMask, lane)
        && getAddressSpace(inst) != MemoryAccessFlags.PRIVATE) {
      return null;
    }
    AccessRange range = resolveRange(inst, lane);
    boolean isDefined = range != null && isAddressDefined(inst, lane, range);
    if (range != null && isBuffer(inst)) {
      if (!isDefined) {
        range.memory.markAllRaced();
      }
      if (!info.robust && !(isDefined && range.contains(0, size))) {
        tracker.recordOutOfBoundsStore();
        if (isUnchecked(inst)) {
          tracker.recordPossibleFault();
        }
      }
    } else if (range == null || !isDefined || !range.contains(0, size)) {
      tracker.reportUndefinedBehavior("out-of-bounds store");
    }
    return range;
  }

  private boolean isAddressDefined(InstructionSnapshot inst, int lane, AccessRange range) {
    return subgroup.readOperand(inst, 0, lane).isExact()
        && subgroup.readOperand(inst, 1, lane).isExact()
        && (range.offset - range.start) % MemoryAccessFlags.alignment(inst.immediate(0)) == 0;
  }

  private @Nullable AccessRange resolveRange(InstructionSnapshot inst, int lane) {
    LaneValue base = subgroup.readOperand(inst, 0, lane);
    long offset = subgroup.readOperand(inst, 1, lane).bits();
    return switch (getAddressSpace(inst)) {
      case MemoryAccessFlags.PUSH -> new AccessRange(descriptors.getPushConstants(), offset);
      case MemoryAccessFlags.SHARED -> new AccessRange(subgroup.group.sharedMemory, offset);
      case MemoryAccessFlags.TASK_PAYLOAD -> new AccessRange(subgroup.group.taskPayload, offset);
      case MemoryAccessFlags.CONSTANT ->
          new AccessRange(tracker.getBoundMemory("constants", info.constantData), offset);
      case MemoryAccessFlags.PRIVATE -> resolvePrivateOffset(base.asInt(), lane, offset);
      case MemoryAccessFlags.GLOBAL -> resolveGlobalAddress(base.bits() + (int) offset);
      default -> resolveBufferOffset(base, offset);
    };
  }

  private @Nullable AccessRange resolveGlobalAddress(long address) {
    Map.Entry<Long, ByteBuffer> mapping = descriptors.findMapping(address);
    return mapping == null
        ? null
        : new AccessRange(descriptors.getMappedMemory(mapping), address - mapping.getKey());
  }

  private @Nullable AccessRange resolveBufferOffset(LaneValue handle, long offset) {
    ShadowMemory buffer = descriptors.findMemory(handle);
    return buffer == null ? null : new AccessRange(buffer, offset);
  }

  private AccessRange resolvePrivateOffset(int array, int lane, long offset) {
    int size = info.privateBytes[array];
    ShadowMemory memory = privateArrays[array];
    if (memory == null) {
      memory = tracker.allocateTemporary(null, size * subgroup.width);
      privateArrays[array] = memory;
    }
    int start = lane * size;
    return new AccessRange(memory, start + offset, start, start + size);
  }

  private static int getAddressSpace(InstructionSnapshot inst) {
    return MemoryAccessFlags.space(inst.immediate(0));
  }

  /**
   * Vulkan allows any non-robust out-of-bounds access to fault. The checker allows it only for a
   * non-uniform buffer, because other buffers are accessed through a bounds-checked surface.
   */
  private boolean isUnchecked(InstructionSnapshot inst) {
    InstructionSnapshot buffer = subgroup.snapshot.instruction(inst.operand(0));
    return !info.robust
        && (buffer.op() != Op.RESOURCE || (buffer.flags() & InstructionFlags.NON_UNIFORM) != 0);
  }

  private static boolean isBuffer(InstructionSnapshot inst) {
    return getAddressSpace(inst) == MemoryAccessFlags.STORAGE
        || getAddressSpace(inst) == MemoryAccessFlags.UNIFORM;
  }
}
