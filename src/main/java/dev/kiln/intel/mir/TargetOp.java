package dev.kiln.intel.mir;

import dev.kiln.ir.InstructionFlags;
import dev.kiln.ir.Ir;
import dev.kiln.ir.Op;
import dev.kiln.ir.Type;
import dev.kiln.ir.build.IrBuilder;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The table of target operations, which lowering emits and selection translates to machine code. In
 * the IR, each is a TARGET_VALUE, TARGET_READ or TARGET_EFFECT instruction with two immediates: its
 * {@link #code}, and a value whose meaning is given by its {@link Immediate}.
 *
 * <p>An entry lists its fixed operands, and then its variadic ones, of which an instruction has a
 * prefix. An absent operand is {@link Ir#NONE}.
 */
public enum TargetOp {
  /** A scalar dword of the thread payload, at a byte offset from r0. */
  PAYLOAD_DWORD(Kind.SCALAR, Immediate.BYTE_OFFSET),
  /** A register of the stage's fixed payload, with one dword per lane. */
  PAYLOAD_REGISTER(Kind.PER_LANE, Immediate.REGISTER),
  /** The URB handle of a dynamically indexed input vertex. */
  VERTEX_HANDLE(Kind.PER_LANE, Immediate.NONE, "vertex"),
  /** A scalar dword of the pushed inputs. */
  INPUT_DWORD(Kind.SCALAR, Immediate.BYTE_OFFSET),
  /** A register of the pushed inputs, with one dword per lane. */
  INPUT_REGISTER(Kind.PER_LANE, Immediate.REGISTER),
  /** A dword of a fragment shader's per-primitive inputs. */
  PRIMITIVE_DWORD(Kind.SCALAR, Immediate.BYTE_OFFSET),
  /** Push data at a constant offset. */
  PUSH_DATA(Kind.SCALAR, Immediate.PUSH_LOCATION),
  /** Push constants at a dynamic byte offset. */
  PUSH_CONSTANT_INDIRECT(Kind.SCALAR, Immediate.NONE, "offset"),
  /** The 16-bit lane index. */
  LANE_INDEX(Kind.PER_LANE, Immediate.NONE),

  /** One 16-bit component of the local invocation ID. */
  LOCAL_ID(Kind.PER_LANE, Immediate.AXIS),
  /** One 16-bit component of the local invocation ID of lane 0. */
  FIRST_LOCAL_ID(Kind.SCALAR, Immediate.AXIS),
  /** The ID of the subgroup that contains a local invocation index. */
  SUBGROUP_ID(Kind.SCALAR, Immediate.NONE, "local_index"),
  /** The 16-bit sum of the lane index and the subgroup ID times the SIMD width. */
  LOCAL_INDEX(Kind.PER_LANE, Immediate.NONE),

  /** Reads dwords that an earlier stage wrote. */
  URB_READ_INPUT(Kind.PER_LANE, Immediate.DWORD_OFFSET, "handle slot_offset"),
  /** Reads dwords of an entry that this stage also writes. */
  URB_READ_OUTPUT(Kind.STATE_READ, Immediate.DWORD_OFFSET, "handle slot_offset"),
  URB_WRITE(Kind.EFFECT, Immediate.DWORD_OFFSET, "handle slot_offset mask", TargetOp.URB_DATA),
  /** A URB_WRITE that ends the thread. */
  URB_WRITE_EOT(Kind.EFFECT, Immediate.DWORD_OFFSET, "handle slot_offset mask", TargetOp.URB_DATA),
  /** A URB_WRITE that only the first invocation of a task or mesh workgroup executes. */
  URB_WRITE_FIRST(
      Kind.EFFECT, Immediate.DWORD_OFFSET, "handle slot_offset mask", TargetOp.URB_DATA),
  /** The message header of URB_READ_PATCH, which addresses one vertex per lane. */
  PATCH_HEADER(Kind.SCALAR, Immediate.FIRST_VERTEX, "handle last_vertex"),
  /** Reads one register per dword, with one lane per vertex of the patch. */
  URB_READ_PATCH(Kind.SCALAR, Immediate.DWORD_OFFSET, "header"),
  /** One dword of the response of URB_READ_PATCH, indexed across all its registers. */
  PATCH_DWORD(Kind.SCALAR, Immediate.DWORD_OFFSET, "response"),

  /** The pixel's x coordinate in the low 16 bits, and y in the high 16 bits. */
  PIXEL_COORD(Kind.PER_LANE, Immediate.NONE),
  /** For each quad, the 16-bit x coordinates of its four pixels and then their y coordinates. */
  QUAD_COORDS(Kind.PER_LANE, Immediate.NONE),
  /** One float coordinate of the pixel's center. */
  PIXEL_CENTER(Kind.PER_LANE, Immediate.AXIS, "quad_coords"),
  /** A per-lane field of the fragment payload. */
  FRAGMENT_FIELD(Kind.PER_LANE, Immediate.FRAGMENT_FIELD),
  /** A scalar dword of the depth plane in the fragment payload. */
  DEPTH_PLANE_DWORD(Kind.SCALAR, Immediate.BYTE_OFFSET),
  /** Evaluates the plane equation of one attribute component at the payload's barycentrics. */
  INTERPOLATE_PLANE(Kind.PER_LANE, Immediate.PLANE),
  /** Demotes or terminates the lanes in which the condition is true. */
  KILL(Kind.EFFECT, Immediate.KILL_MODE, "condition"),
  /** Whether the lane is a helper, whose memory writes are masked. */
  IS_HELPER_LANE(Kind.STATE_READ, Immediate.NONE),
  RENDER_TARGET_WRITE(
      Kind.EFFECT,
      Immediate.RENDER_TARGET,
      "src0_alpha sample_mask r g b a src1_r src1_g src1_b src1_a depth stencil"),

  /** The stateless address of the thread's scratch memory on Xe-LP. */
  SCRATCH_POINTER(Kind.SCALAR, Immediate.NONE),
  /** The thread's slot, EU, subslice and slice, from {@code sr0.0}. */
  THREAD_LOCATION(Kind.SCALAR, Immediate.NONE),
  /** Advances ray queries, and waits. Returns their status if the device reports one. */
  TRACE_RAY(Kind.EFFECT, Immediate.NONE, "globals_low globals_high payload"),

  // Logical sends. Their variadic operands start with the address, the coordinates or the sampler
  // parameters, which depend on the immediate; an entry lists only the data that follows these.

  /** Any sampler message. */
  SAMPLE(Kind.STATE_READ, Immediate.SAMPLER_SEND, TargetOp.SEND_OPERANDS),
  /** Reads one to four elements per lane. */
  UNTYPED_READ(Kind.STATE_READ, Immediate.MEMORY_SEND, TargetOp.SEND_OPERANDS),
  /** Reads a power-of-two number of dwords at a uniform address. Unused dwords may be skipped. */
  BLOCK_READ(Kind.STATE_READ, Immediate.MEMORY_SEND, TargetOp.SEND_OPERANDS),
  UNTYPED_WRITE(
      Kind.EFFECT, Immediate.MEMORY_SEND, TargetOp.SEND_OPERANDS, "data0 data1 data2 data3"),
  UNTYPED_ATOMIC(Kind.EFFECT, Immediate.MEMORY_ATOMIC_SEND, TargetOp.SEND_OPERANDS, "data"),
  TYPED_READ(Kind.STATE_READ, Immediate.IMAGE_SEND, TargetOp.SEND_OPERANDS),
  TYPED_WRITE(Kind.EFFECT, Immediate.IMAGE_SEND, TargetOp.SEND_OPERANDS, "data0 data1 data2 data3"),
  TYPED_ATOMIC(Kind.EFFECT, Immediate.IMAGE_ATOMIC_SEND, TargetOp.SEND_OPERANDS, "data");

  /** The meaning of an operation's immediate. */
  public enum Immediate {
    NONE,
    BYTE_OFFSET,
    DWORD_OFFSET,
    REGISTER,
    AXIS,
    FIRST_VERTEX,
    PUSH_LOCATION,
    FRAGMENT_FIELD,
    PLANE,
    KILL_MODE,
    RENDER_TARGET,
    SAMPLER_SEND,
    MEMORY_SEND,
    MEMORY_ATOMIC_SEND,
    IMAGE_SEND,
    IMAGE_ATOMIC_SEND
  }

  private enum Kind {
    /** Pure, and uniform if its operands are. */
    SCALAR(Op.TARGET_VALUE),
    /** Pure, and divergent regardless of its operands. */
    PER_LANE(Op.TARGET_VALUE),
    STATE_READ(Op.TARGET_READ),
    EFFECT(Op.TARGET_EFFECT);

    private final Op opcode;

    Kind(Op opcode) {
      this.opcode = opcode;
    }
  }

  private static final String URB_DATA = "data0 data1 data2 data3 data4 data5 data6 data7";
  private static final String SEND_OPERANDS = "descriptor extended_descriptor control sampler";
  private static final TargetOp[] BY_CODE = values();

  private final Kind kind;
  private final Immediate immediateKind;
  private final String fixedOperands;
  private final String variadicOperands;

  TargetOp(Kind kind, Immediate immediateKind) {
    this(kind, immediateKind, "");
  }

  TargetOp(Kind kind, Immediate immediateKind, String fixedOperands) {
    this(kind, immediateKind, fixedOperands, "");
  }

  TargetOp(Kind kind, Immediate immediateKind, String fixedOperands, String variadicOperands) {
    this.kind = kind;
    this.immediateKind = immediateKind;
    this.fixedOperands = fixedOperands;
    this.variadicOperands = variadicOperands;
  }

  public static TargetOp ofCode(int code) {
    return BY_CODE[code];
  }

  /**
   * Returns the target operation of {@code inst}, or null if it has a target-independent opcode.
   */
  public static @Nullable TargetOp of(Ir ir, int inst) {
    return ir.op(inst).isTargetOperation() ? ofCode(ir.immediate(inst, 0)) : null;
  }

  /** Returns the immediate of the target instruction {@code inst} that follows its code. */
  public static int getImmediate(Ir ir, int inst) {
    return ir.immediate(inst, 1);
  }

  @SuppressWarnings("EnumOrdinal")
  public int code() {
    return ordinal();
  }

  /** The IR opcode. A logical send that reads invariant state uses TARGET_VALUE instead. */
  public Op opcode() {
    return kind.opcode;
  }

  public Immediate immediateKind() {
    return immediateKind;
  }

  /** Returns whether this is a logical send to the sampler, to memory or to a storage image. */
  public boolean isLogicalSend() {
    return compareTo(SAMPLE) >= 0;
  }

  /**
   * Returns whether the message selector handles this operation, rather than the stage selector.
   */
  public boolean isMessageOperation() {
    return isLogicalSend()
        || this == SCRATCH_POINTER
        || this == THREAD_LOCATION
        || this == TRACE_RAY;
  }

  public List<String> getFixedOperandNames() {
    return splitNames(fixedOperands);
  }

  public List<String> getVariadicOperandNames() {
    return splitNames(variadicOperands);
  }

  /** Returns the index of the fixed operand {@code name}. It allocates, so use it for constants. */
  public int findOperand(String name) {
    int index = getFixedOperandNames().indexOf(name);
    if (index < 0) {
      throw new IllegalArgumentException(this + " has no fixed operand '" + name + "'");
    }
    return index;
  }

  private static List<String> splitNames(String names) {
    return names.isEmpty() ? List.of() : List.of(names.split(" ", -1));
  }

  /** Emits the operation with a 32-bit result and no operands. */
  public int emit(IrBuilder builder, int immediate) {
    return emitWithOperands(builder, Type.B32, builder.markOperands(), immediate);
  }

  /** Emits the operation with a result of {@code type} and one operand. */
  public int emit(IrBuilder builder, int type, int operand, int immediate) {
    int mark = builder.markOperands();
    builder.pushOperand(operand);
    return emitWithOperands(builder, type, mark, immediate);
  }

  public static int emitIsHelperLane(IrBuilder builder) {
    return IS_HELPER_LANE.emitWithOperands(builder, Type.BOOL, builder.markOperands(), 0);
  }

  /** Emits the operation with a 16-bit result and no operands, and zero-extends it to 32 bits. */
  public int emitZeroExtended(IrBuilder builder, int immediate) {
    return builder.emitConversion(
        Op.U2U, Type.B32, emitWithOperands(builder, Type.B16, builder.markOperands(), immediate));
  }

  /** Emits the operation with the operands that were pushed since {@code mark}. */
  public int emitWithOperands(IrBuilder builder, int type, int mark, int immediate) {
    int instFlags = kind == Kind.SCALAR ? 0 : InstructionFlags.PER_LANE;
    return emitWithOperands(builder, opcode(), instFlags, type, mark, immediate);
  }

  /** Emits the operation with an explicit {@code opcode} and {@link InstructionFlags}. */
  public int emitWithOperands(
      IrBuilder builder, Op opcode, int instFlags, int type, int mark, int immediate) {
    builder.pushOperand(code());
    builder.pushOperand(immediate);
    int savedFlags = builder.flags();
    builder.setFlags(instFlags);
    int inst = builder.emitWithOperands(opcode, type, mark);
    builder.setFlags(savedFlags);
    return inst;
  }
}
