package dev.kiln.intel.device;

import dev.kiln.elf.Device;
import dev.kiln.elf.Device.Architecture;
import java.util.List;

/**
 * The {@link DeviceInfo} of every target. This is the only class that associates a property with a
 * generation or a product; all other code queries a feature, an erratum or a count.
 */
public final class DeviceTable {
  /** The features that Xe-HPG introduced and later generations retain. */
  private static final DeviceFeature[] XE_HP_FEATURES = {
    DeviceFeature.SPLIT_PIPES,
    DeviceFeature.MADM,
    DeviceFeature.ADD3,
    DeviceFeature.BFN,
    DeviceFeature.UNALIGNED_TERNARY_DESTINATION,
    DeviceFeature.FLOAT_REGION_RESTRICTION,
    DeviceFeature.EXTENDED_SURFACE_OFFSET,
    DeviceFeature.RAY_TRACING,
    DeviceFeature.LSC,
    DeviceFeature.URB_FENCE,
    DeviceFeature.SCRATCH_SURFACE,
    DeviceFeature.ATOMIC_FLOAT_ADD,
    DeviceFeature.ATOMIC_HALF_MIN_MAX,
    DeviceFeature.EXTENDED_TYPED_READS,
    DeviceFeature.MULTISAMPLE_16_BIT_PARAMETERS,
    DeviceFeature.COMPUTE_INLINE_DATA,
    DeviceFeature.MESH_SHADING,
    DeviceFeature.PRIMITIVE_SHADING_RATE,
    DeviceFeature.LOW_TESS_CONTROL_INSTANCE
  };

  /** The features that Xe2 introduced and Xe3 retains. */
  private static final DeviceFeature[] XE2_FEATURES = {
    DeviceFeature.SYSTOLIC,
    DeviceFeature.NARROW_ACCUMULATORS,
    DeviceFeature.IN_ORDER_MATH,
    DeviceFeature.INT64,
    DeviceFeature.FLOAT64,
    DeviceFeature.MACL,
    DeviceFeature.ANY_ALL_PREDICATES,
    DeviceFeature.WIDE_MIXED_FLOAT,
    DeviceFeature.SUB_DWORD_REGION_RESTRICTION,
    DeviceFeature.COMPACT_SCALAR_SOURCE2,
    DeviceFeature.COMPACT_INTEGER_MOVES,
    DeviceFeature.IMPLIED_SURFACE_OFFSET,
    DeviceFeature.BARRIER_ACTIVE_THREADS,
    DeviceFeature.TYPED_LSC,
    DeviceFeature.LSC_IMMEDIATE_OFFSET,
    DeviceFeature.LSC_URB,
    DeviceFeature.PACKED_LOD_AND_LAYER,
    DeviceFeature.STATELESS_INDIRECT_DATA,
    DeviceFeature.PER_HALF_FRAGMENT_HEADER,
    DeviceFeature.PACKED_ATTRIBUTE_PLANES,
    DeviceFeature.VERTEX_ATTRIBUTES_BYPASS,
    DeviceFeature.WIDE_RENDER_TARGET_WRITES,
    DeviceFeature.COARSE_SIMD32,
    DeviceFeature.RAY_QUERY_SIMD32
  };

  public static final DeviceInfo TGL = describeXeLp().build(29);

  /** Alder Lake S, P and N are three product families, so the ELF file records none of them. */
  public static final DeviceInfo ADL = describeXeLp().build(0);

  public static final DeviceInfo DG2 =
      describeXeHpg()
          .addFeatures(DeviceFeature.SYSTOLIC)
          .addErrata(Erratum.STALE_MATRIX)
          .build(1270);
  public static final DeviceInfo MTL = describeXeHpg().build(1272);
  public static final DeviceInfo ARL = describeXeHpg().build(1273);
  public static final DeviceInfo BMG = describeXe2().build(1274);
  public static final DeviceInfo LNL = describeXe2().build(1275);
  public static final DeviceInfo PTL = describeXe3().build(1300);
  public static final DeviceInfo NVLS = describeXe3().build(1340);

  /** The initial value of a field that is assigned before each compilation. */
  public static final DeviceInfo DEFAULT = TGL;

  private static final List<DeviceInfo> ALL = List.of(TGL, ADL, DG2, MTL, ARL, BMG, LNL, PTL, NVLS);

  private DeviceTable() {}

  /**
   * Returns the entry for the identifiers {@code elfDevice} of an ELF file, or the first entry of
   * its architecture if the product family is unknown.
   */
  public static DeviceInfo findDevice(Device elfDevice) {
    for (DeviceInfo device : ALL) {
      if (device.elfDevice().architecture() == elfDevice.architecture()
          && device.elfDevice().productFamily() == elfDevice.productFamily()) {
        return device;
      }
    }
    return findDevice(elfDevice.architecture());
  }

  /** Returns the first entry of {@code architecture}, for code whose product is unknown. */
  public static DeviceInfo findDevice(Architecture architecture) {
    for (DeviceInfo device : ALL) {
      if (device.elfDevice().architecture() == architecture) {
        return device;
      }
    }
    throw new IllegalArgumentException("no device has the architecture " + architecture);
  }

  private static DeviceInfo.Builder describeXeLp() {
    return new DeviceInfo.Builder(Architecture.XE_LP, EncodingVersion.GFX12)
        .setRegisterModes(new RegisterMode(128, 7, 16, 1024))
        .setFlagRegisterCount(2)
        .setAccumulatorCount(2)
        .setMaxSharedBytes(64 << 10)
        .setSamplerMessageSet(1)
        .addFeatures(
            DeviceFeature.FUSED_EUS,
            DeviceFeature.INTEGER_DIVIDE,
            DeviceFeature.ACCUMULATOR_WRITE,
            DeviceFeature.MIXED_FLOAT_OPERANDS,
            DeviceFeature.VECTOR_FLOAT_IMMEDIATES,
            DeviceFeature.BYTE_GATHER,
            DeviceFeature.COMPACT_WIDE_REGIONS,
            DeviceFeature.THREAD_SPAWNER,
            DeviceFeature.HIGH_END_OF_THREAD_PAYLOAD,
            DeviceFeature.BARRIER_ID,
            DeviceFeature.DATA_PORTS,
            DeviceFeature.SAMPLE_GRADIENT_3D,
            DeviceFeature.GATHER_OFFSET_PARAMETERS,
            DeviceFeature.SINGLE_LAYER_NON_ARRAY,
            DeviceFeature.PIXEL_INTERPOLATOR)
        .addErrata(
            Erratum.ACCUMULATOR_AT_END,
            Erratum.WAIT_AT_END,
            Erratum.SHARED_WRITE_AT_END,
            Erratum.PORT_WRITE_AT_END,
            Erratum.FETCH_PAST_END,
            Erratum.SOURCES_IN_ONE_REGISTER,
            Erratum.STALE_SOURCES,
            Erratum.AFTER_INDIRECT_READ);
  }

  private static DeviceInfo.Builder describeXeHpg() {
    return new DeviceInfo.Builder(Architecture.XE_HPG, EncodingVersion.GFX12_5)
        .setRegisterModes(new RegisterMode(128, 8, 16, 1024), new RegisterMode(256, 4, 16, 512))
        .setFlagRegisterCount(2)
        .setAccumulatorCount(4)
        .setMaxSharedBytes(64 << 10)
        .setSamplerMessageSet(2)
        .addFeatures(XE_HP_FEATURES)
        .addFeatures(
            DeviceFeature.FUSED_EUS,
            DeviceFeature.ACCUMULATOR_WRITE,
            DeviceFeature.VECTOR_FLOAT_IMMEDIATES,
            DeviceFeature.BYTE_GATHER,
            DeviceFeature.HIGH_END_OF_THREAD_PAYLOAD,
            DeviceFeature.DATA_PORTS,
            DeviceFeature.DATA_PORT_16_OWORD_BLOCKS,
            DeviceFeature.PIXEL_INTERPOLATOR)
        .addErrata(
            Erratum.WAIT_AT_END,
            Erratum.EMPTY_FIRST_MASK,
            Erratum.FENCE_AT_END,
            Erratum.SHARED_WRITE_AT_END,
            Erratum.PRIMITIVE_DATA_WITH_DISTANCES,
            Erratum.SHARED_FENCE_WITH_LOADS,
            Erratum.FETCH_PAST_END,
            Erratum.ADDRESS_OVERWRITE,
            Erratum.AFTER_INDIRECT_READ,
            Erratum.SHARED_RESPONSE,
            Erratum.CACHED_SPARSE_WRITE);
  }

  private static DeviceInfo.Builder describeXe2() {
    return new DeviceInfo.Builder(Architecture.XE2, EncodingVersion.GFX20)
        .setRegisterModes(new RegisterMode(128, 8, 16, 1024), new RegisterMode(256, 4, 32, 512))
        .setFlagRegisterCount(4)
        .setAccumulatorCount(4)
        .setMaxSharedBytes(64 << 10)
        .setSamplerMessageSet(3)
        .addFeatures(XE_HP_FEATURES)
        .addFeatures(XE2_FEATURES)
        .addFeatures(DeviceFeature.HIGH_END_OF_THREAD_PAYLOAD)
        .addErrata(
            Erratum.SHARED_WRITE_AT_END,
            Erratum.DESCRIPTOR_OVERWRITE,
            Erratum.STALE_MULTIPLIER,
            Erratum.SCALAR_HALF_MATH,
            Erratum.BRANCH_BEFORE_WHILE);
  }

  private static DeviceInfo.Builder describeXe3() {
    return new DeviceInfo.Builder(Architecture.XE3, EncodingVersion.GFX30)
        .setRegisterModes(
            new RegisterMode(32, 10, 32, 1024),
            new RegisterMode(64, 10, 32, 1024),
            new RegisterMode(96, 10, 32, 1024),
            new RegisterMode(128, 8, 32, 1024),
            new RegisterMode(160, 6, 32, 768),
            new RegisterMode(192, 5, 32, 640),
            new RegisterMode(256, 4, 32, 512))
        .setFlagRegisterCount(4)
        .setAccumulatorCount(4)
        .setMaxSharedBytes(64 << 10)
        .setSamplerMessageSet(3)
        .addFeatures(XE_HP_FEATURES)
        .addFeatures(XE2_FEATURES)
        .addFeatures(
            DeviceFeature.VARIABLE_REGISTERS,
            DeviceFeature.SCALAR_REGISTER,
            DeviceFeature.RAY_QUERY_STATUS,
            DeviceFeature.WIDE_BVH_POINTERS,
            DeviceFeature.WIDE_SUBSLICE_ID)
        .addErrata(
            Erratum.SHARED_WRITE_AT_END,
            Erratum.DESCRIPTOR_OVERWRITE,
            Erratum.STALE_MULTIPLIER,
            Erratum.SCALAR_HALF_MATH,
            Erratum.BRANCH_BEFORE_WHILE,
            Erratum.HEADERLESS_FETCH);
  }
}
