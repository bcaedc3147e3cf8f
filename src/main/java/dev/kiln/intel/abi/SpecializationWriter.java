package dev.kiln.intel.abi;

import dev.kiln.elf.format.Field;
import dev.kiln.elf.format.Table;
import dev.kiln.ir.PackedVaryings;
import dev.kiln.ir.ShaderInfo;
import dev.kiln.ir.VaryingSlot;
import dev.kiln.state.PipelineState;
import dev.kiln.state.SubgroupControl;

/**
 * Records what a shader was compiled for in a {@link MetadataBuilder}: its {@link
 * dev.kiln.elf.Specialization} and {@link dev.kiln.elf.VaryingLayout}.
 */
public final class SpecializationWriter {
  private SpecializationWriter() {}

  /** Records the compile options, and the specialization constants and varyings in {@code info}. */
  public static void write(
      PipelineState state,
      boolean robustAccess,
      SubgroupControl subgroups,
      ShaderInfo info,
      MetadataBuilder metadata) {
    writePipelineState(state, metadata);
    metadata.set(Field.ROBUST_ACCESS, robustAccess);
    metadata.set(Field.REQUIRED_SUBGROUP_SIZE, subgroups.requiredSize());
    metadata.set(Field.ALLOW_VARYING_SUBGROUP_SIZE, subgroups.allowVaryingSize());
    metadata.set(Field.REQUIRE_FULL_SUBGROUPS, subgroups.requireFull());
    for (int index = 0; index < info.specializationConstants.size(); index++) {
      metadata.addWord(Table.SPECIALIZATION_CONSTANTS, info.specializationConstants.get(index));
    }
    for (int index = 1; index < info.openGlResources.size(); index++) {
      metadata.addWord(
          index <= info.openGlResources.get(0) ? Table.OPENGL_RESOURCES : Table.OPENGL_DATA,
          info.openGlResources.get(index));
    }
    writeVaryings(info.packedInputs, Field.LINKED_INPUTS, Table.PACKED_INPUTS, metadata);
    writeVaryings(info.packedOutputs, Field.LINKED_OUTPUTS, Table.PACKED_OUTPUTS, metadata);
  }

  private static void writeVaryings(
      PackedVaryings varyings, Field isLinked, Table table, MetadataBuilder metadata) {
    metadata.set(isLinked, varyings.isLinked());
    for (int entry = 0; entry < varyings.size(); entry++) {
      int address = varyings.declaredAddress(entry);
      metadata.addWord(table, VaryingSlot.slot(address) >= VaryingSlot.PATCH ? 1 : 0);
      writeAddress(address, table, metadata);
      writeAddress(varyings.packedAddress(entry), table, metadata);
    }
  }

  private static void writeAddress(int address, Table table, MetadataBuilder metadata) {
    metadata.addWord(table, VaryingSlot.slot(address) % VaryingSlot.LOCATION_COUNT);
    metadata.addWord(table, VaryingSlot.component(address));
  }

  private static void writePipelineState(PipelineState state, MetadataBuilder metadata) {
    metadata.set(Field.SAMPLES, state.samples());
    metadata.set(Field.SAMPLE_SHADING, state.sampleShading());
    metadata.set(Field.ALPHA_TO_COVERAGE, state.alphaToCoverage());
    metadata.set(Field.COLOR_TARGETS, state.colorTargets());
    metadata.set(Field.PATCH_CONTROL_POINTS, state.patchControlPoints());
    metadata.set(Field.DYNAMIC_ALPHA_TO_COVERAGE, state.dynamicAlphaToCoverage());
    metadata.set(Field.CONSERVATIVE_RASTERIZATION, state.conservativeRasterization());
    metadata.set(Field.VARIABLE_SHADING_RATE, state.variableShadingRate());
    metadata.set(Field.MESH_PIPELINE, state.meshPipeline());
    for (int attachment = 0; attachment < state.colorLocations().size(); attachment++) {
      metadata.addWord(Table.COLOR_LOCATIONS, state.colorLocations().get(attachment));
    }
  }
}
