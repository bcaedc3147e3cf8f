package dev.kiln.intel.device;

/** A hardware capability or interface that only some devices have. See {@link DeviceTable}. */
public enum DeviceFeature {
  // Execution units

  /** Two threads share an instruction pointer, so a block can run with all channels disabled. */
  FUSED_EUS,
  /** Float and integer instructions execute in separate pipes that are not ordered. */
  SPLIT_PIPES,
  /** The scoreboard tracks {@code math} by distance instead of by token. */
  IN_ORDER_MATH,
  /**
   * 64-bit integer moves, additions and shifts. No device supports other 64-bit integer opcodes.
   */
  INT64,
  FLOAT64,
  /** {@code math} has the integer division functions. */
  INTEGER_DIVIDE,
  /** Instructions have the AccWrEn bit, which also writes the result to the accumulator. */
  ACCUMULATOR_WRITE,
  /** The {@code macl} opcode. */
  MACL,
  /** The {@code madm} opcode. */
  MADM,
  /** The {@code add3} opcode. */
  ADD3,
  /** The {@code bfn} opcode. */
  BFN,
  /** The {@code dpas} opcode and the bfloat16 type. */
  SYSTOLIC,
  /** {@code dpas} can accumulate in the 16-bit type of its factors. */
  NARROW_ACCUMULATORS,
  /** The {@code any} and {@code all} predicates, which replace the horizontal groups. */
  ANY_ALL_PREDICATES,
  /**
   * The register count is part of each shader's state, in every stage. Otherwise it is a mode of
   * the whole compute engine, and the graphics stages always have the default count.
   */
  VARIABLE_REGISTERS,
  /** The scalar register {@code s0}, whose bytes list the payload registers of a gather send. */
  SCALAR_REGISTER,
  /** The {@code vf} immediate, a vector of four 8-bit floats. */
  VECTOR_FLOAT_IMMEDIATES,

  // Register regions

  /** {@code mad} and {@code math} can mix 16-bit and 32-bit float operands. */
  MIXED_FLOAT_OPERANDS,
  /** A mixed-precision instruction with a 32-bit destination can have more than 8 channels. */
  WIDE_MIXED_FLOAT,
  /** The destination of a three-source instruction need not be aligned to 8 bytes. */
  UNALIGNED_TERNARY_DESTINATION,
  /** A VxH indirect source can have a byte type. */
  BYTE_GATHER,
  /** Each non-scalar source of a float or 64-bit operation must have the destination's layout. */
  FLOAT_REGION_RESTRICTION,
  /** 8-bit and 16-bit integers can be packed to a smaller stride only from certain offsets. */
  SUB_DWORD_REGION_RESTRICTION,

  // Compaction tables

  /** The tables contain {@code <8;8,1>} regions instead of {@code <1;1,0>}. */
  COMPACT_WIDE_REGIONS,
  /** The tables contain {@code mad} with a scalar in source 2. */
  COMPACT_SCALAR_SOURCE2,
  /** The tables contain 32-bit integer moves, and unsigned 16-bit immediates. */
  COMPACT_INTEGER_MOVES,

  // Sends

  /** A bindless surface is named by its byte offset in the surface state heap (ExBSO). */
  EXTENDED_SURFACE_OFFSET,
  /** An extended descriptor in a register is always a surface offset for untyped global memory. */
  IMPLIED_SURFACE_OFFSET,
  /** The thread spawner, instead of the gateway, receives a compute thread's last message. */
  THREAD_SPAWNER,
  /** The payload of the end-of-thread send must be in the highest registers. */
  HIGH_END_OF_THREAD_PAYLOAD,
  /** The ray tracing accelerator. */
  RAY_TRACING,
  /** A SIMD32 thread can trace rays, with one message and one set of stacks for each half. */
  RAY_QUERY_SIMD32,
  /** The response of a trace message has the query's status. Xe2 has Wa_14018117913 instead. */
  RAY_QUERY_STATUS,
  /** Rays, hits and instances have 64-bit pointers, and barycentrics are 24-bit fractions. */
  WIDE_BVH_POINTERS,
  /** The subslice in {@code sr0.0} has four bits, and the slice starts at bit 14. */
  WIDE_SUBSLICE_ID,
  /** A barrier message contains a barrier ID instead of producer and consumer counts. */
  BARRIER_ID,
  /** A barrier message can request to count only the threads that have not terminated. */
  BARRIER_ACTIVE_THREADS,

  // Memory

  /** The data port and constant cache shared functions. */
  DATA_PORTS,
  /** Data port block messages of 16 owords. */
  DATA_PORT_16_OWORD_BLOCKS,
  /** Buffers and shared memory use the load/store cache (LSC). */
  LSC,
  /** Storage images use the load/store cache, including multisampled ones. */
  TYPED_LSC,
  /** An LSC message can add an immediate offset to its addresses. */
  LSC_IMMEDIATE_OFFSET,
  /** URB messages take a byte address instead of a handle, a slot offset and a channel mask. */
  LSC_URB,
  /** The URB fence message. */
  URB_FENCE,
  /** Scratch memory is a surface instead of a range of the general state heap. */
  SCRATCH_SURFACE,
  /** Atomic float addition on buffers. */
  ATOMIC_FLOAT_ADD,
  /** Atomic minimum and maximum of 16-bit floats. */
  ATOMIC_HALF_MIN_MAX,
  /** Typed reads convert the normalized and packed formats, which Xe-LP cannot or reads raw. */
  EXTENDED_TYPED_READS,

  // Sampler

  /** The gradient message has derivatives for a third coordinate. */
  SAMPLE_GRADIENT_3D,
  /** The gather messages with per-lane offset parameters ({@code gather4_po}). */
  GATHER_OFFSET_PARAMETERS,
  /** The LOD or bias parameter also contains the layer of a cube array. */
  PACKED_LOD_AND_LAYER,
  /** Multisample fetch messages have 16-bit parameters. */
  MULTISAMPLE_16_BIT_PARAMETERS,
  /** Drivers bind a one-layer array as a non-array surface, whose size query returns 0 layers. */
  SINGLE_LAYER_NON_ARRAY,

  // Thread payloads and fixed-function interfaces

  /**
   * A compute thread receives inline data and its index in the workgroup, and loads the remaining
   * cross-thread data itself.
   */
  COMPUTE_INLINE_DATA,
  /** Cross-thread data is addressed through the stateless binding table index. */
  STATELESS_INDIRECT_DATA,
  /** The task and mesh stages, and per-primitive fragment inputs. */
  MESH_SHADING,
  /** The first dword of a vertex header is the primitive shading rate. */
  PRIMITIVE_SHADING_RATE,
  /** The setup stage can deliver the attributes of each vertex instead of their planes. */
  VERTEX_ATTRIBUTES_BYPASS,
  /** The tessellation control instance is in bits 7:0 of {@code r0.2} instead of bits 22:16. */
  LOW_TESS_CONTROL_INSTANCE,
  /**
   * The fragment payload has a header, with 16-bit polygon fields, for each 16 lanes, and its
   * position offsets follow the coverage mask.
   */
  PER_HALF_FRAGMENT_HEADER,
  /** An attribute plane has three dwords, constant first, instead of four. */
  PACKED_ATTRIBUTE_PLANES,
  /**
   * Render target writes are SIMD16 or SIMD32, and their extended descriptor specifies the optional
   * payload parts.
   */
  WIDE_RENDER_TARGET_WRITES,
  /** Coarse pixel dispatch allows SIMD32. */
  COARSE_SIMD32,
  /** The pixel interpolator shared function. */
  PIXEL_INTERPOLATOR
}
