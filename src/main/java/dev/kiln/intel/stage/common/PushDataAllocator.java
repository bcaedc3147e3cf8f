package dev.kiln.intel.stage.common;

import static dev.kiln.memory.PowersOfTwo.alignUp;

import dev.kiln.elf.Binding;
import dev.kiln.elf.PushedValue.Source;
import dev.kiln.elf.format.Field;
import dev.kiln.elf.format.Table;
import dev.kiln.intel.abi.MetadataBuilder;
import dev.kiln.intel.isa.DataType;
import dev.kiln.intel.isa.Opcode;
import dev.kiln.intel.isa.Operand;
import dev.kiln.intel.mir.MachineBuilder;
import dev.kiln.intel.mir.SelectionContext;
import dev.kiln.intel.mir.Selector;
import dev.kiln.intel.mir.TargetOp;
import dev.kiln.intel.mir.ValueLocations;
import dev.kiln.ir.Ir;
import dev.kiln.ir.MemoryAccessFlags;
import dev.kiln.ir.Op;
import dev.kiln.ir.ResourceTable;
import dev.kiln.ir.ShaderException;
import dev.kiln.ir.ShaderInfo;
import dev.kiln.ir.Type;
import dev.kiln.ir.build.IrBuilder;
import dev.kiln.memory.IntColumn;

/** Lays out the areas of push data that the final IR reads, and selects those reads. */
public final class PushDataAllocator {
  /** The granularity of push data in bytes. */
  private static final int PUSH_UNIT_BYTES = 32;

  private static final int MAX_PUSH_CONSTANT_BYTES = 256;

  private final SelectionContext selection;
  private final MetadataBuilder metadata;
  private final ThreadPayload payload;
  private final UboPushRangeAnalysis ranges;
  // Indexed by area: the byte range of its source that is read, and the push data offset of source
  // byte 0.
  private final IntColumn starts;
  private final IntColumn ends;
  private final IntColumn baseOffsets;
  private boolean hasIndexedRead;
  private int size;

  public PushDataAllocator(
      SelectionContext selection,
      MetadataBuilder metadata,
      ThreadPayload payload,
      UboPushRangeAnalysis ranges) {
    this.selection = selection;
    this.metadata = metadata;
    this.payload = payload;
    this.ranges = ranges;
    starts = selection.arena.newIntColumn();
    ends = selection.arena.newIntColumn();
    baseOffsets = selection.arena.newIntColumn();
  }

  /** Lowers {@code load} if it reads push data. */
  public int lowerLoad(int load) {
    Ir sourceIr = selection.rewriter.source();
    IrBuilder builder = selection.rewriter.builder();
    int type = sourceIr.type(load);
    int offset = sourceIr.src1(load);
    if (MemoryAccessFlags.space(sourceIr.immediate(load, 0)) == MemoryAccessFlags.PUSH) {
      int declaredBytes = selection.shader.info().pushConstantBytes;
      if (declaredBytes > MAX_PUSH_CONSTANT_BYTES) {
        throw ShaderException.ofLimit(
            "the shader has %d bytes of push constants, but the limit is %d"
                .formatted(declaredBytes, MAX_PUSH_CONSTANT_BYTES));
      }
      if (!sourceIr.isConstant(offset)) {
        return TargetOp.PUSH_CONSTANT_INDIRECT.emit(
            builder, type, selection.rewriter.getLoweredValue(offset), 0);
      }
      // The result of an out-of-bounds read is undefined.
      long start =
          sourceIr.constantBits(offset) + Type.totalByteSize(type) <= MAX_PUSH_CONSTANT_BYTES
              ? sourceIr.constantBits(offset)
              : 0;
      return PushDataReader.emitLoad(builder, type, Source.PUSH_CONSTANTS, 0, (int) start);
    }
    int range = ranges.findRange(sourceIr, load);
    if (range == UboPushRangeAnalysis.NOT_PUSHED) {
      return Selector.UNCHANGED;
    }
    int start = (int) sourceIr.constantBits(offset) - ranges.start(range);
    return PushDataReader.emitAreaLoad(builder, type, PushDataReader.FIRST_RANGE + range, start);
  }

  /**
   * Assigns an offset to every area that is read, records it in the metadata, and returns the total
   * size.
   */
  public int allocateAreas() {
    computeReadRanges();
    metadata.clear(Table.PUSHED_VALUES);
    size = 0;
    int constants = PushDataReader.getArea(Source.PUSH_CONSTANTS);
    for (int area = 0; area < ends.size(); area++) {
      if (ends.get(area) > 0 && area != constants && !isUboRange(area)) {
        allocateDriverValue(area);
      }
    }
    if (ends.get(constants) > 0) {
      // Indexed push constants must be in contiguous registers, so they cannot start in the inline
      // data.
      size = Math.max(size, hasIndexedRead ? payload.getInlineDataBytes() : 0);
      allocateArea(constants, starts.get(constants) & -Long.BYTES, Long.BYTES);
      addToMetadata(constants, Source.PUSH_CONSTANTS, starts.get(constants), 0, 0, 0);
    }
    for (int range = 0; range < UboPushRangeAnalysis.MAX_RANGES; range++) {
      if (ends.get(PushDataReader.FIRST_RANGE + range) > 0) {
        allocateUboRange(range);
      }
    }
    size = alignUp(size, PUSH_UNIT_BYTES);
    metadata.set(Field.PUSH_BYTES, size);
    return size;
  }

  private void computeReadRanges() {
    Ir ir = selection.ir();
    ShaderInfo info = selection.shader.info();
    int areaCount =
        PushDataReader.FIRST_BASE + PushDataReader.AREAS_PER_RESOURCE * info.resources.size();
    starts.reset(areaCount, PushDataReader.MAX_BYTES);
    ends.reset(areaCount, 0);
    baseOffsets.reset(areaCount, 0);
    hasIndexedRead = false;
    for (int inst = ir.findOpcode(Op.TARGET_VALUE, Ir.FIRST);
        inst < ir.size();
        inst = ir.findOpcode(Op.TARGET_VALUE, inst + 1)) {
      TargetOp op = TargetOp.of(ir, inst);
      if (op == TargetOp.PUSH_DATA) {
        int immediate = TargetOp.getImmediate(ir, inst);
        extendRange(
            PushDataReader.decodeArea(immediate),
            PushDataReader.decodeOffset(immediate),
            Type.totalByteSize(ir.type(inst)));
      } else if (op == TargetOp.PUSH_CONSTANT_INDIRECT) {
        hasIndexedRead = true;
        extendRange(PushDataReader.getArea(Source.PUSH_CONSTANTS), 0, info.pushConstantBytes);
      }
    }
  }

  private void extendRange(int area, int start, int bytes) {
    starts.set(area, Math.min(starts.get(area), start));
    ends.set(area, Math.max(ends.get(area), start + bytes));
  }

  private static boolean isUboRange(int area) {
    return area >= PushDataReader.FIRST_RANGE && area < PushDataReader.FIRST_BASE;
  }

  /**
   * Allocates a driver value from its byte 0, because Intel's loader always writes it from the
   * start.
   */
  private void allocateDriverValue(int area) {
    if (area < PushDataReader.FIRST_RANGE) {
      boolean address =
          switch (PushDataReader.getSource(area)) {
            case CONSTANT_DATA_ADDRESS, RAY_GLOBALS, TABLE_RECORDS, BINDLESS_RECORDS -> true;
            default -> false;
          };
      extendRange(area, 0, address ? Long.BYTES : 0);
      allocateArea(area, 0, address ? Long.BYTES : Integer.BYTES);
      addToMetadata(area, PushDataReader.getSource(area), 0, 0, 0, 0);
      return;
    }
    ResourceTable resources = selection.shader.info().resources;
    int resource = (area - PushDataReader.FIRST_BASE) / PushDataReader.AREAS_PER_RESOURCE;
    boolean address = (area - PushDataReader.FIRST_BASE) % PushDataReader.AREAS_PER_RESOURCE != 0;
    boolean sampler = resources.kind(resource) == Binding.Kind.SAMPLER;
    allocateArea(area, 0, address ? Long.BYTES : Integer.BYTES);
    addToMetadata(
        area,
        address ? Source.BUFFER_ADDRESS : sampler ? Source.SAMPLER_BASE : Source.SURFACE_BASE,
        0,
        resources.descriptorSet(resource),
        resources.binding(resource),
        0);
  }

  private void allocateUboRange(int range) {
    ResourceTable resources = selection.shader.info().resources;
    int registerBytes = selection.device.registerBytes();
    int area = PushDataReader.FIRST_RANGE + range;
    int resource = ranges.resource(range);
    ends.set(area, alignUp(ends.get(area), registerBytes));
    allocateArea(area, starts.get(area) & -registerBytes, registerBytes);
    addToMetadata(
        area,
        Source.UNIFORM_BUFFER,
        ranges.start(range) + starts.get(area),
        resources.descriptorSet(resource),
        resources.binding(resource),
        ranges.element(range));
  }

  private void allocateArea(int area, int start, int alignment) {
    starts.set(area, start);
    baseOffsets.set(area, alignUp(size, alignment) - start);
    size = baseOffsets.get(area) + ends.get(area);
  }

  private void addToMetadata(
      int area, Source source, int sourceOffset, int set, int binding, int element) {
    int start = starts.get(area);
    metadata.addPushedValue(
        source,
        baseOffsets.get(area) + start,
        ends.get(area) - start,
        sourceOffset,
        set,
        binding,
        element);
  }

  public void selectRead(int inst) {
    Ir ir = selection.ir();
    int immediate = TargetOp.getImmediate(ir, inst);
    int offset =
        baseOffsets.get(PushDataReader.decodeArea(immediate))
            + PushDataReader.decodeOffset(immediate);
    DataType type = selection.values.getStorageType(inst);
    for (int i = 0; i < Type.componentCount(ir.type(inst)); i++) {
      long element = Operand.withType(payload.getPushDataDword(offset + i * type.bytes()), type);
      selection.values.bindComponent(inst, i, element);
    }
  }

  public void selectIndexedRead(int inst) {
    MachineBuilder machine = selection.machine;
    ValueLocations values = selection.values;
    DataType type = values.getStorageType(inst);
    DataType elementType = DataType.ofUnsigned(Math.min(type.bytes(), Integer.BYTES));
    for (int usedMask = values.getUsedComponentMask(inst);
        usedMask != 0;
        usedMask &= usedMask - 1) {
      int component = Integer.numberOfTrailingZeros(usedMask);
      long result = machine.allocateTemporary(type.bytes() == 1 ? DataType.UW : type);
      for (int i = 0; i < type.bytes() / elementType.bytes(); i++) {
        long address =
            emitByteAddress(
                selection.ir().operand(inst, 0),
                component * type.bytes() + i * elementType.bytes());
        if (type.bytes() == 1) {
          emitByteGather(result, address);
        } else {
          emitGather(Operand.selectSubelement(result, elementType, i), address);
        }
      }
      values.bindComponent(inst, component, Operand.selectSubelement(result, type, 0));
    }
  }

  /** Emits the byte offset of a push constant from the first push constant register. */
  private long emitByteAddress(int offset, int extraBytes) {
    int constant = Operand.offset(getPushConstantBase()) + extraBytes;
    long address = selection.values.getSource(offset);
    if (constant != 0 || Operand.isImmediate(address)) {
      long sum = selection.machine.allocateTemporary(DataType.UD);
      selection.machine.emit(Opcode.ADD, sum, address, Operand.ofUd(constant));
      address = sum;
    }
    return address;
  }

  /**
   * Xe2 cannot gather bytes, so this gathers the enclosing 16-bit word and shifts the byte down.
   */
  private void emitByteGather(long destination, long address) {
    MachineBuilder machine = selection.machine;
    long even = machine.allocateTemporary(DataType.UD);
    long word = machine.allocateTemporary(DataType.UW);
    long position = machine.allocateTemporary(DataType.UW);
    long shift = machine.allocateTemporary(DataType.UW);
    machine.emit(Opcode.AND, even, address, Operand.ofUd(-Short.BYTES));
    emitGather(word, even);
    machine.emit(
        Opcode.MUL,
        position,
        Operand.selectSubelement(address, DataType.UW, 0),
        Operand.ofUw(Byte.SIZE));
    machine.emit(Opcode.AND, shift, position, Operand.ofUw(Byte.SIZE));
    machine.emit(Opcode.SHR, destination, word, shift);
  }

  private void emitGather(long destination, long address) {
    long first = getPushConstantBase();
    int bytes = Operand.offset(first) + ends.get(PushDataReader.getArea(Source.PUSH_CONSTANTS));
    selection.machine.emitGather(
        destination,
        Operand.withStride(Operand.withOffset(first, 0), 1),
        selection.device.countRegisters(bytes),
        Operand.selectSubelement(address, DataType.UW, 0));
  }

  private long getPushConstantBase() {
    return selection.machine.normalizeOperand(
        payload.getPushDataDword(baseOffsets.get(PushDataReader.getArea(Source.PUSH_CONSTANTS))));
  }
}
