package dev.kiln.tools.interpreter;

import dev.kiln.elf.Binding;
import dev.kiln.elf.ComputeState.DerivativeGroup;
import dev.kiln.elf.StageState;
import dev.kiln.elf.Tessellation;
import dev.kiln.ir.ResourceTable;
import dev.kiln.ir.ShaderInfo;
import dev.kiln.ir.VaryingSlot;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/** A copy of what the interpreter needs from a {@link ShaderInfo}. */
public final class ShaderInfoSnapshot {
  /** An entry of {@link ResourceTable}. */
  public record Resource(Binding.Kind kind, int set, int binding, int count, int format) {}

  public final StageState.Kind stage;
  public final List<Resource> resources;
  public final int inputClipDistanceCount;
  public final List<Integer> workgroupSize;
  public final Tessellation tessellation;

  /** The vertex count of a geometry shader's input primitive. */
  public final int primitiveVertexCount;

  public final int patchVertexCount;
  public final boolean usesEarlyFragmentTests;
  public final boolean runsPerSample;
  public final boolean usesVertexOrder;
  final boolean hasInterlock;
  public final boolean followsMeshShader;
  public final int requiredSubgroupSize;

  public final int payloadBytes;

  final boolean robust;
  final int floatControls;
  final int clipDistanceCount;
  final int[] privateBytes;
  final ByteBuffer constantData;
  final int sharedBytes;
  final boolean hasQuadDerivatives;
  final int outputPrimitiveVertexCount;
  final int maxOutputVertices;
  final int invocationCount;
  final int maxOutputPrimitives;
  private final int perPrimitiveLocations;

  private final byte[] inputs;
  private final byte[] outputs;

  ShaderInfoSnapshot(ShaderInfo info, boolean robust) {
    this.robust = robust;
    stage = info.stage;
    ResourceTable resourceTable = info.resources;
    resources =
        IntStream.range(0, resourceTable.size())
            .mapToObj(i ->
                new Resource(
                    resourceTable.kind(i),
                    resourceTable.descriptorSet(i),
                    resourceTable.binding(i),
                    resourceTable.descriptorCount(i),
                    resourceTable.format(i)))
            .toList();
    inputClipDistanceCount = info.inputClipDistances;
    workgroupSize = Arrays.stream(info.compute.workgroupSize).boxed().toList();
    tessellation = copyTessellation(info.tessellation);
    primitiveVertexCount = info.geometry.input.vertices();
    patchVertexCount = info.tessellation.outputVertices;
    floatControls = info.floatControls;
    clipDistanceCount = info.clipDistances;
    privateBytes =
        IntStream.range(0, info.privateArrays.size()).map(info.privateArrays::get).toArray();
    constantData = ByteBuffer.wrap(info.constantData.toArray()).order(ByteOrder.LITTLE_ENDIAN);
    sharedBytes = info.compute.sharedBytes;
    hasQuadDerivatives = info.compute.derivativeGroup == DerivativeGroup.QUADS;
    boolean isMesh = stage == StageState.Kind.MESH;
    outputPrimitiveVertexCount =
        isMesh ? info.mesh.verticesPerPrimitive : info.geometry.output.vertices();
    maxOutputVertices = isMesh ? info.mesh.maxVertices : info.geometry.verticesOut;
    maxOutputPrimitives = info.mesh.maxPrimitives;
    payloadBytes = info.mesh.payloadBytes;
    perPrimitiveLocations = info.perPrimitiveLocations;
    followsMeshShader = info.fragment.followsMeshShader;
    invocationCount = info.geometry.invocations;
    usesEarlyFragmentTests = info.fragment.earlyTests;
    runsPerSample = info.fragment.sampleShading;
    usesVertexOrder = info.fragment.usesVertexOrder;
    hasInterlock = info.fragment.interlock != ShaderInfo.Fragment.Interlock.NONE;
    requiredSubgroupSize = info.requiredSubgroupSize;
    inputs = info.inputs.clone();
    outputs = info.outputs.clone();
  }

  /** Whether the shader declares an input at a {@link VaryingSlot} address. */
  public boolean hasInput(int address) {
    return isDeclared(inputs, address);
  }

  boolean hasOutput(int address) {
    return isDeclared(outputs, address);
  }

  /** Whether the output at {@code address} belongs to a primitive of a mesh shader. */
  boolean isPerPrimitive(int address) {
    return VaryingSlot.isPerPrimitive(VaryingSlot.slot(address), perPrimitiveLocations);
  }

  private static boolean isDeclared(byte[] slots, int address) {
    return address >= 0
        && VaryingSlot.slot(address) < VaryingSlot.COUNT
        && (slots[VaryingSlot.slot(address)] >> VaryingSlot.component(address) & 1) != 0;
  }

  private static Tessellation copyTessellation(ShaderInfo.Tessellation declared) {
    return new Tessellation(
        declared.domain,
        declared.spacing,
        declared.winding,
        declared.pointMode,
        declared.outputVertices);
  }
}
