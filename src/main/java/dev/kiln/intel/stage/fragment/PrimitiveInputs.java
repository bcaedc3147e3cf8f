package dev.kiln.intel.stage.fragment;

import dev.kiln.elf.FragmentState;
import dev.kiln.elf.MeshState;
import dev.kiln.elf.PushedValue;
import dev.kiln.elf.Varying;
import dev.kiln.elf.format.Field;
import dev.kiln.intel.device.DeviceFeature;
import dev.kiln.intel.device.Erratum;
import dev.kiln.intel.mir.TargetOp;
import dev.kiln.intel.stage.common.PushDataReader;
import dev.kiln.intel.stage.common.StageContext;
import dev.kiln.intel.stage.common.UrbOffsets;
import dev.kiln.ir.Op;
import dev.kiln.ir.ShaderException;
import dev.kiln.ir.VaryingSlot;
import dev.kiln.ir.build.IrBuilder;

/**
 * Lays out and reads the per-primitive inputs of a fragment shader that follows a mesh shader. They
 * precede the attributes in the payload, as the mesh shader stores them, from the first pair of
 * slots that is read.
 */
final class PrimitiveInputs {

  private final StageContext context;
  private final AttributeSetupLayout planes;
  private int firstSlot;
  private int slotCount;

  PrimitiveInputs(StageContext context, AttributeSetupLayout planes) {
    this.context = context;
    this.planes = planes;
  }

  static boolean isMeshPipeline(StageContext context) {
    return context.state.meshPipeline() || context.info.fragment.followsMeshShader;
  }

  /** Returns whether the input {@code slot} is part of the mesh shader's primitive data. */
  static boolean isPrimitiveData(StageContext context, int slot) {
    return isMeshPipeline(context)
        && (slot == VaryingSlot.PRIMITIVE_ID
            || (slot < VaryingSlot.LOCATION_COUNT && context.info.isPerPrimitive(slot)));
  }

  /** Returns whether a draw may deliver the primitive data as flat attributes instead. */
  static boolean mayBeInVertices(StageContext context) {
    return context.selection.device.hasErratum(Erratum.PRIMITIVE_DATA_WITH_DISTANCES);
  }

  void assignSlots() {
    slotCount = 0;
    if (!isMeshPipeline(context)) {
      return;
    }
    if (!context.selection.device.has(DeviceFeature.MESH_SHADING)) {
      throw ShaderException.ofUnsupported("capability MeshShadingEXT on this GPU");
    }
    context.metadata.addToSet(Field.FRAGMENT_FEATURES, FragmentState.Feature.MESH_PIPELINE);
    addInput(Varying.Kind.PRIMITIVE_ID, 0, VaryingSlot.PRIMITIVE_ID);
    for (int location = 0; location < VaryingSlot.LOCATION_COUNT; location++) {
      addInput(Varying.Kind.GENERIC, location, location);
    }
  }

  private void addInput(Varying.Kind kind, int location, int slot) {
    int componentMask = context.usage.getInputMask(slot);
    if (componentMask != 0 && isPrimitiveData(context, slot)) {
      int position = UrbOffsets.getPrimitiveSlot(slot);
      firstSlot = slotCount == 0 ? position & -2 : firstSlot;
      slotCount = position - firstSlot + 1;
      context.metadata.addPrimitiveVarying(kind, location, position - firstSlot, componentMask);
    }
  }

  int countRegisters() {
    return context.selection.device.countRegisters(slotCount * UrbOffsets.SLOT_BYTES);
  }

  /** Emits a read of the {@link VaryingSlot} address {@code address}. */
  int emitRead(int address) {
    IrBuilder builder = context.builder;
    int slot = VaryingSlot.slot(address);
    int value =
        TargetOp.PRIMITIVE_DWORD.emit(
            builder,
            (UrbOffsets.getPrimitiveSlot(slot) - firstSlot) * UrbOffsets.SLOT_BYTES
                + VaryingSlot.component(address) * Integer.BYTES);
    if (!mayBeInVertices(context)) {
      return value;
    }
    int isInVertices =
        builder.emitWithConstant(
            Op.INE,
            PushDataReader.emitDwordLoad(builder, PushedValue.Source.PRIMITIVES_IN_VERTICES, 0),
            0);
    int copyAddress =
        slot == VaryingSlot.PRIMITIVE_ID ? address + MeshState.COPIED_PRIMITIVE_ID_DWORD : address;
    return builder.emit(Op.SELECT, isInVertices, planes.emitFlatValue(copyAddress), value);
  }
}
