package dev.kiln.intel.message;

import static dev.kiln.ir.Ir.NONE;
import static dev.kiln.ir.Op.FIRST_DATA_OPERAND;

import dev.kiln.elf.PushedValue;
import dev.kiln.elf.format.Field;
import dev.kiln.intel.abi.MetadataBuilder;
import dev.kiln.intel.message.memory.BarrierSelector;
import dev.kiln.intel.message.memory.BoundsCheckLowering;
import dev.kiln.intel.message.memory.MemoryAddress;
import dev.kiln.intel.message.memory.MemoryLowering;
import dev.kiln.intel.message.memory.PrivateArrayLayout;
import dev.kiln.intel.message.sampler.ImageLowering;
import dev.kiln.intel.message.sampler.SamplerPayloadBuilder;
import dev.kiln.intel.message.sampler.TextureLowering;
import dev.kiln.intel.message.sampler.TextureRequest;
import dev.kiln.intel.message.send.LogicalSendBuilder;
import dev.kiln.intel.message.send.ResourceHandle;
import dev.kiln.intel.mir.SelectionContext;
import dev.kiln.intel.mir.Selector;
import dev.kiln.intel.mir.TargetRewriter;
import dev.kiln.intel.stage.common.PushDataReader;
import dev.kiln.intel.subgroup.LazyDivergenceAnalysis;
import dev.kiln.ir.AtomicOp;
import dev.kiln.ir.InstructionFlags;
import dev.kiln.ir.Ir;
import dev.kiln.ir.MemoryAccessFlags;
import dev.kiln.ir.Op;
import dev.kiln.ir.ShaderInfo;
import dev.kiln.ir.TextureOperands;
import dev.kiln.ir.Type;
import dev.kiln.ir.build.IrBuilder;
import dev.kiln.memory.IntColumn;

/**
 * Replaces resources and all memory, texture and image instructions with {@code LogicalSend}
 * instructions. Their results are scalarized, so this also lowers the COMPONENT instructions that
 * read them.
 */
final class MessageLowering {
  private static final int MAX_OPERANDS = FIRST_DATA_OPERAND + Type.MAX_COMPONENTS;
  private static final int NOT_SCALARIZED = -1;

  /**
   * The number of binding-table entries whose sizes may be pushed. Other sizes are loaded from
   * surface records.
   */
  private static final int MAX_PUSHED_SIZES = 32;

  private final SelectionContext selection;
  private final TargetRewriter rewriter;
  private final IrBuilder builder;
  private final MetadataBuilder metadata;
  private final PrivateArrayLayout arrays;
  private final BarrierSelector barriers;
  private final BindingTableAllocator bindings;
  private final LogicalSendBuilder sendBuilder;
  private final SamplerPayloadBuilder samplerPayload;
  private final MemoryLowering memory;
  private final TextureLowering textures;
  private final ImageLowering images;
  private final AtomicLowering atomics;
  private final LazyDivergenceAnalysis uniformity;
  private final SurfaceAddresses addresses;
  private final BoundsCheckLowering boundsChecks;
  private final MemoryAddress address = new MemoryAddress();
  private final TextureRequest request = new TextureRequest();
  private final int[] operands = new int[MAX_OPERANDS];
  private final int[] results = new int[Type.MAX_COMPONENTS];
  // Indexed by source instruction with a vector result: the index of its first lowered component.
  private final IntColumn firstComponent;
  private final IntColumn components;

  MessageLowering(
      SelectionContext selection,
      MetadataBuilder metadata,
      PrivateArrayLayout arrays,
      BarrierSelector barriers,
      LazyDivergenceAnalysis uniformity) {
    this.selection = selection;
    this.metadata = metadata;
    this.arrays = arrays;
    this.barriers = barriers;
    rewriter = selection.rewriter;
    builder = rewriter.builder();
    bindings = new BindingTableAllocator(selection.arena, selection.shader, metadata);
    sendBuilder = new LogicalSendBuilder(selection);
    samplerPayload = new SamplerPayloadBuilder(selection, sendBuilder);
    memory = new MemoryLowering(selection, sendBuilder, arrays);
    textures = new TextureLowering(selection, sendBuilder, samplerPayload);
    images = new ImageLowering(selection, sendBuilder, samplerPayload);
    atomics = new AtomicLowering(selection, metadata, memory, images);
    this.uniformity = uniformity;
    addresses = new SurfaceAddresses(selection.shader, memory);
    boundsChecks = new BoundsCheckLowering(builder, memory);
    firstComponent = selection.arena.newIntColumn();
    components = selection.arena.newIntColumn();
  }

  MemoryLowering memory() {
    return memory;
  }

  void beginLowering() {
    bindings.beginLowering();
    arrays.beginLowering(rewriter.source());
    barriers.beginLowering();
    firstComponent.clear();
    components.clear();

    atomics.beginLowering(rewriter.source());
    images.beginLowering(rewriter.source());
  }

  void endLowering() {
    bindings.endLowering();
  }

  int lower(int inst) {
    Ir sourceIr = rewriter.source();
    return switch (sourceIr.op(inst)) {
      case COMPONENT -> lowerComponent(sourceIr.src0(inst), sourceIr.src1(inst));
      case RESOURCE ->
          bindings.emitHandle(sourceIr.immediate(inst, 0), rewriter.getLoweredOperand(inst, 0));
      case LOAD, LOAD_INVARIANT -> lowerLoad(sourceIr, inst);
      case STORE -> lowerStore(sourceIr, inst);
      case ATOMIC -> lowerAtomic(sourceIr, inst);
      case BUFFER_SIZE -> lowerBufferSize(sourceIr, inst);
      case SCENE_ADDRESS -> lowerSceneAddress(sourceIr.src0(inst));
      case TEXTURE, TEXTURE_IMPLICIT -> lowerTexture(sourceIr, inst);
      case IMAGE_LOAD, IMAGE_STORE, IMAGE_ATOMIC -> lowerImageAccess(sourceIr, inst);
      default -> Selector.UNCHANGED;
    };
  }

  private int lowerComponent(int vector, int index) {
    int first = vector < firstComponent.size() ? firstComponent.get(vector) : NOT_SCALARIZED;
    return first == NOT_SCALARIZED ? Selector.UNCHANGED : components.get(first + index);
  }

  /** Binds {@link #results} as the lowered value of {@code inst}. */
  private int bindResults(Ir sourceIr, int inst) {
    int count = Type.componentCount(sourceIr.type(inst));
    if (count > 1) {
      firstComponent.extend(inst + 1, NOT_SCALARIZED);
      firstComponent.set(inst, components.size());
      for (int i = 0; i < count; i++) {
        components.add(results[i]);
      }
    }
    return results[0];
  }

  private int lowerLoad(Ir sourceIr, int inst) {
    boolean invariant = sourceIr.op(inst) == Op.LOAD_INVARIANT;
    int type = sourceIr.type(inst);
    readAddress(sourceIr, inst, false);
    if (!invariant) {
      barriers.recordAccess(address.space());
    }
    if (atomics.needsLock(address, type)) {
      return atomics.lowerMemoryAtomic(
          address, AtomicOp.OR, type, builder.getConstant(type, 0), NONE);
    }
    if (needsBoundsCheck()) {
      boundsChecks.emitLoad(address, type, invariant, results);
      return bindResults(sourceIr, inst);
    }
    // Only cache-line sharing and wide block loads need uniformity during lowering. Selection
    // detects other uniform loads.
    boolean needsUniformity = invariant || Type.totalByteSize(type) > MemoryLowering.MAX_LANE_BYTES;
    boolean uniform =
        needsUniformity
            && address.space() != MemoryAccessFlags.PRIVATE
            && !address.buffer.isDivergent
            && uniformity.isUniformValue(sourceIr.src0(inst))
            && uniformity.isUniformValue(sourceIr.src1(inst));
    memory.emitLoad(address, type, invariant, uniform, results);
    return bindResults(sourceIr, inst);
  }

  private int lowerStore(Ir sourceIr, int inst) {
    readAddress(sourceIr, inst, true);
    int count = sourceIr.operandCount(inst) - FIRST_DATA_OPERAND;
    int type = builder.ir().type(operands[FIRST_DATA_OPERAND]);
    if (count == 1 && atomics.needsLock(address, type)) {
      atomics.lowerMemoryAtomic(
          address, AtomicOp.EXCHANGE, type, operands[FIRST_DATA_OPERAND], NONE);
    } else if (needsBoundsCheck()) {
      boundsChecks.emitStore(address, operands, FIRST_DATA_OPERAND, count);
    } else {
      memory.emitStore(address, operands, FIRST_DATA_OPERAND, count);
    }
    return NONE;
  }

  private int lowerAtomic(Ir sourceIr, int inst) {
    readAddress(sourceIr, inst, true);
    AtomicOp atomic = AtomicOp.ofCode(sourceIr.immediate(inst, 1));
    int type = sourceIr.type(inst);
    if (atomic == AtomicOp.IADD
        && type == Type.B32
        && !needsBoundsCheck()
        && canAggregateAtomic(sourceIr, inst)) {
      return atomics.emitAggregatedAdd(address, operands[FIRST_DATA_OPERAND]);
    }
    if (address.space() == MemoryAccessFlags.STORAGE && atomics.needsAddress(type)) {
      convertToGlobalAddress();
    }
    return needsBoundsCheck()
        ? atomics.lowerBoundsCheckedAtomic(
            boundsChecks.emitInBounds(Type.byteSize(type)),
            address,
            atomic,
            type,
            operands[FIRST_DATA_OPERAND],
            operands[FIRST_DATA_OPERAND + 1])
        : atomics.lowerMemoryAtomic(
            address, atomic, type, operands[FIRST_DATA_OPERAND], operands[FIRST_DATA_OPERAND + 1]);
  }

  /** Returns whether multiple lanes execute the atomic with the same address and data. */
  private boolean canAggregateAtomic(Ir sourceIr, int inst) {
    ShaderInfo info = selection.shader.info();

    int region = sourceIr.region(inst);
    return (!info.stage.hasWorkgroup() || info.compute.countInvocations() != 1)
        && !(sourceIr.op(region) == Op.IF && isSingleLaneCondition(sourceIr, sourceIr.src0(region)))
        && uniformity.isUniformValue(sourceIr.operand(inst, 0))
        && uniformity.isUniformValue(sourceIr.operand(inst, 1))
        && uniformity.isUniformValue(sourceIr.operand(inst, FIRST_DATA_OPERAND));
  }

  /**
   * Returns whether {@code condition} matches a common pattern that enables a single invocation.
   */
  private static boolean isSingleLaneCondition(Ir sourceIr, int condition) {
    Op op = sourceIr.op(condition);
    return op == Op.ELECT
        || (op == Op.IEQ && sourceIr.op(sourceIr.src0(condition)) == Op.SYSTEM_VALUE);
  }

  private void readAddress(Ir sourceIr, int inst, boolean writes) {
    readOperands(sourceIr, inst);
    address.access = sourceIr.immediate(inst, 0);
    address.base = operands[0];
    address.buffer.isDivergent = false;
    address.usesGlobalAddress = false;
    address.setOffset(builder, operands[1]);
    switch (address.space()) {
      case MemoryAccessFlags.UNIFORM, MemoryAccessFlags.STORAGE ->
          readHandle(
              address.buffer,
              sourceIr.operand(inst, 0),
              BindingTableAllocator.DescriptorClass.BUFFERS,
              writes);
      case MemoryAccessFlags.PRIVATE ->
          arrays.assignArrayOffset(address, (int) sourceIr.constantBits(sourceIr.operand(inst, 0)));
      case MemoryAccessFlags.CONSTANT ->
          address.base =
              PushDataReader.emitAddressLoad(builder, PushedValue.Source.CONSTANT_DATA_ADDRESS, 0);
      case MemoryAccessFlags.PUSH ->
          throw new IllegalStateException(
              "a push constant access was not lowered by the stage selector");
      default -> {}
    }
    if (address.buffer.isDivergent) {
      convertToGlobalAddress();
    } else if (needsBoundsCheck()) {
      boundsChecks.beginAccess(operands[1], emitBufferSize(address.buffer));
    }
    if (writes) {
      barriers.recordAccess(address.space());
      if (address.space() == MemoryAccessFlags.STORAGE
          || address.space() == MemoryAccessFlags.GLOBAL) {
        metadata.set(Field.WRITES_MEMORY, true);
      }
    }
  }

  /** Switches to a 64-bit address, because a message has one surface but a per-lane address. */
  private void convertToGlobalAddress() {
    address.usesGlobalAddress = true;
    address.base = addresses.emitBufferAddress(address.buffer);
    if (needsBoundsCheck()) {
      boundsChecks.beginAccess(operands[1], emitBufferSize(address.buffer));
    }
  }

  private boolean needsBoundsCheck() {
    boolean isBuffer =
        address.space() == MemoryAccessFlags.UNIFORM
            || address.space() == MemoryAccessFlags.STORAGE;
    return selection.shader.isRobust()
        && (address.usesGlobalAddress || (isBuffer && mayHaveOversizedSurface(address.buffer)));
  }

  /**
   * Level Zero extends a kernel argument's surface to the end of its padded or pooled allocation.
   */
  private boolean mayHaveOversizedSurface(ResourceHandle buffer) {
    return selection.shader.info().stage.hasWorkgroup() && !buffer.bindless;
  }

  private int lowerBufferSize(Ir sourceIr, int inst) {
    readHandle(
        address.buffer, sourceIr.src0(inst), BindingTableAllocator.DescriptorClass.BUFFERS, false);
    return emitBufferSize(address.buffer);
  }

  private int lowerSceneAddress(int handle) {
    readHandle(address.buffer, handle, BindingTableAllocator.DescriptorClass.BUFFERS, false);
    return addresses.emitBufferAddress(address.buffer);
  }

  private int emitBufferSize(ResourceHandle buffer) {
    if (buffer.isDivergent) {
      return addresses.emitBufferSize(buffer);
    }
    if (mayHaveOversizedSurface(buffer)) {
      Ir ir = builder.ir();
      return ir.isConstant(buffer.value) && ir.constantBits(buffer.value) < MAX_PUSHED_SIZES
          ? PushDataReader.emitDwordLoad(
              builder, PushedValue.Source.TABLE_BUFFER_SIZES, (int) ir.constantBits(buffer.value))
          : addresses.emitBufferSize(buffer);
    }
    // The driver pads the surface size to a multiple of 4 bytes, and then adds the padding size
    // again.
    samplerPayload.emitSizeQuery(buffer);
    int padding = builder.emitWithConstant(Op.AND, sendBuilder.getResult(0), Integer.BYTES - 1);
    return builder.emit(Op.ISUB, sendBuilder.getResult(0), builder.emit(Op.IADD, padding, padding));
  }

  private int lowerTexture(Ir sourceIr, int inst) {
    readOperands(sourceIr, inst);
    request.readOperands(sourceIr.immediate(inst, 0), operands);
    readHandle(
        request.image,
        sourceIr.operand(inst, TextureOperands.IMAGE),
        BindingTableAllocator.DescriptorClass.IMAGES,
        false);
    if (operands[TextureOperands.SAMPLER] != NONE) {
      readHandle(
          request.sampler,
          sourceIr.operand(inst, TextureOperands.SAMPLER),
          BindingTableAllocator.DescriptorClass.SAMPLERS,
          false);
    }
    textures.lower(request, results);
    return bindTexelResults(sourceIr, inst);
  }

  private int bindTexelResults(Ir sourceIr, int inst) {
    if (Type.scalarType(sourceIr.type(inst)) == Type.B64) {
      ImageLowering.widenTexelTo64Bits(builder, results, Type.componentCount(sourceIr.type(inst)));
    }
    return bindResults(sourceIr, inst);
  }

  private int lowerImageAccess(Ir sourceIr, int inst) {
    Op op = sourceIr.op(inst);
    readOperands(sourceIr, inst);
    boolean multisampled = ImageLowering.isMultisampled(operands);
    boolean written = op != Op.IMAGE_LOAD || (multisampled && images.writesSamples());
    readHandle(
        request.image,
        sourceIr.operand(inst, 0),
        BindingTableAllocator.DescriptorClass.IMAGES,
        written);
    if (multisampled && !written) {
      ImageLowering.convertToFetch(operands, sourceIr.immediate(inst, 0), request);
      textures.lower(request, results);
      return bindTexelResults(sourceIr, inst);
    }
    barriers.recordImageAccess();
    if (op == Op.IMAGE_LOAD) {
      images.emitLoad(
          request,
          operands,
          sourceIr.immediate(inst, 0),
          sourceIr.immediate(inst, 1),
          sourceIr.type(inst),
          results);
      return bindResults(sourceIr, inst);
    }
    metadata.set(Field.WRITES_MEMORY, true);
    if (op == Op.IMAGE_ATOMIC) {
      return lowerImageAtomic(AtomicOp.ofCode(sourceIr.immediate(inst, 1)), sourceIr.type(inst));
    }
    images.emitStore(request.image, operands, sourceIr.immediate(inst, 1));
    return NONE;
  }

  private int lowerImageAtomic(AtomicOp atomic, int type) {
    int data = operands[ImageLowering.DATA];
    int comparator = operands[ImageLowering.COMPARATOR];
    if (type == Type.B32) {
      return atomics.lowerImageAtomic(request.image, operands, atomic, type, data, comparator);
    }
    barriers.recordAddressedTexelAccess();
    int inBounds = addresses.emitTexelAddress(request.image, operands, address);
    return atomics.lowerBoundsCheckedAtomic(inBounds, address, atomic, type, data, comparator);
  }

  private void readOperands(Ir sourceIr, int inst) {
    for (int i = sourceIr.operandCount(inst) - 1; i >= 0; i--) {
      operands[i] = rewriter.getLoweredOperand(inst, i);
    }
  }

  private void readHandle(
      ResourceHandle handle,
      int sourceValue,
      BindingTableAllocator.DescriptorClass descriptorClass,
      boolean writes) {
    Ir sourceIr = rewriter.source();
    boolean direct = sourceIr.op(sourceValue) == Op.RESOURCE;
    handle.value = rewriter.getLoweredValue(sourceValue);
    handle.entry = direct ? sourceIr.immediate(sourceValue, 0) : -1;
    handle.bindless = bindings.isBindless(descriptorClass);
    handle.isDivergent =
        (!direct || sourceIr.hasFlag(sourceValue, InstructionFlags.NON_UNIFORM))
            && !uniformity.isUniformValue(sourceValue);
    bindings.recordUse(handle.entry, writes);
  }
}
