package dev.kiln.intel.abi;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.kiln.elf.Attribute;
import dev.kiln.elf.Binary;
import dev.kiln.elf.Binding;
import dev.kiln.elf.ComputeState;
import dev.kiln.elf.Device;
import dev.kiln.elf.Device.Architecture;
import dev.kiln.elf.ElfException;
import dev.kiln.elf.ElfReader;
import dev.kiln.elf.FragmentState;
import dev.kiln.elf.Kernel;
import dev.kiln.elf.Metadata;
import dev.kiln.elf.PushedValue.Source;
import dev.kiln.elf.StageState;
import dev.kiln.elf.Varying;
import dev.kiln.elf.ZeKernel;
import dev.kiln.elf.format.Field;
import dev.kiln.intel.device.DeviceTable;
import dev.kiln.ir.ShaderInfo;
import dev.kiln.ir.build.Shader;
import dev.kiln.memory.ByteColumn;
import dev.kiln.memory.ColumnArena;
import dev.kiln.testing.Ocloc;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ElfWriterTest {
  private static final Device TIGER_LAKE = new Device(Architecture.XE_LP, 29, 0);
  private static final byte[] NOP = {0x60, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0};

  private final ColumnArena arena = new ColumnArena();
  private final ShaderInfo info = new Shader(arena).info();
  private final MetadataBuilder metadataBuilder = new MetadataBuilder(arena);

  @AfterEach
  void close() {
    arena.close();
  }

  private byte[] writeElf(Device device, String name) {
    info.entryName.clear();
    info.entryName.addAll(name.getBytes(StandardCharsets.UTF_8));
    ByteColumn code = arena.newByteColumn();
    code.addAll(NOP);
    ByteColumn out = arena.newByteColumn();
    new ElfWriter(arena)
        .write(
            DeviceTable.findDevice(device),
            info,
            metadataBuilder,
            code,
            arena.newByteColumn(),
            out);
    return out.toArray();
  }

  private void populateKernelMetadata() {
    info.constantData.addInt(7);
    info.declaredDescriptors.add(1, 0, 1, 1);
    info.declaredDescriptors.add(0, 1, 2, 0);
    // No binding uses this descriptor.
    info.declaredDescriptors.add(0, 0, 1, 0);
    metadataBuilder.set(Field.STAGE, StageState.Kind.COMPUTE);
    metadataBuilder.set(Field.SIMD_WIDTH, 32);
    metadataBuilder.set(Field.REGISTERS, 128);
    metadataBuilder.set(Field.WORKGROUP_SIZE_X, 16);
    metadataBuilder.set(Field.WORKGROUP_SIZE_Y, 4);
    metadataBuilder.set(Field.WORKGROUP_SIZE_Z, 1);
    metadataBuilder.set(Field.LOCAL_ID_DIMENSIONS, 2);
    metadataBuilder.set(Field.SHARED_BYTES, 1000);
    metadataBuilder.set(Field.SCRATCH_BYTES, 2048);
    metadataBuilder.set(Field.USES_BARRIER, true);
    metadataBuilder.set(Field.PUSH_BYTES, 64);
    metadataBuilder.addBinding(0, 1, Binding.Kind.STORAGE_BUFFER, 2, true, false, 0);
    metadataBuilder.addBinding(1, 0, Binding.Kind.SAMPLER, 1, false, false, 3);
    metadataBuilder.addBinding(1, 0, Binding.Kind.SAMPLED_IMAGE, 1, false, false, 2);
    metadataBuilder.addPushedValue(Source.CONSTANT_DATA_ADDRESS, 0, 8, 0, 0, 0, 0);
    metadataBuilder.addPushedValue(Source.WORKGROUP_COUNT, 8, 12, 0, 0, 0, 0);
    metadataBuilder.addPushedValue(Source.PUSH_CONSTANTS, 24, 16, 8, 0, 0, 0);
  }

  @Test
  void writesZeInfoConsistentWithMetadata() {
    populateKernelMetadata();
    Binary binary = ElfReader.read(writeElf(TIGER_LAKE, "main"));
    Kernel kernel = binary.kernel("main");
    ZeKernel ze = Objects.requireNonNull(kernel.zeInfo());
    Metadata metadata = Objects.requireNonNull(kernel.metadata());

    assertEquals(TIGER_LAKE, binary.device());
    assertArrayEquals(NOP, kernel.code().toArray());
    assertEquals(7, binary.constantData().asBuffer().getInt());
    assertEquals(
        new ComputeState(ze.requiredSize(), ze.sharedBytes(), 2, ComputeState.DerivativeGroup.NONE),
        metadata.stage());
    assertEquals(128, ze.localIdBytes());
    assertEquals(metadata.push().bytes(), ze.crossThreadBytes());
    assertEquals(metadata.execution().scratchBytes(), ze.memoryBuffers().getFirst().size());
    assertEquals(
        new Binding(0, 1, Binding.Kind.STORAGE_BUFFER, 2, true, false, 0),
        metadata.bindings().getFirst());
    assertEquals(
        List.of(1, 2, 4, 3, -1, -1, 5, 7),
        ze.arguments().stream().map(ZeKernel.Argument::index).toList());
    assertEquals(
        List.of(0, 1, -1, 2, -1, -1, -1, -1),
        ze.arguments().stream().map(ZeKernel.Argument::bindingTableIndex).toList());
    assertEquals(3, ze.arguments().get(2).samplerIndex());
    assertEquals(8, ze.arguments().get(6).sourceOffset());
  }

  @Test
  void roundTripsGraphicsState() {
    metadataBuilder.set(Field.STAGE, StageState.Kind.FRAGMENT);
    metadataBuilder.set(Field.SIMD_WIDTH, 16);
    metadataBuilder.addToSet(Field.BARYCENTRICS, FragmentState.Barycentric.LINEAR_CENTROID);
    metadataBuilder.addToSet(Field.FRAGMENT_FEATURES, FragmentState.Feature.KILLS_PIXELS);
    metadataBuilder.set(Field.RENDER_TARGET_MASK, 5);
    metadataBuilder.addAttribute(0, Varying.Kind.GENERIC, 9, 3, true);
    Kernel kernel = ElfReader.read(writeElf(TIGER_LAKE, "main")).kernel("main");

    assertNull(kernel.zeInfo());
    assertEquals(
        new FragmentState(
            Set.of(FragmentState.Barycentric.LINEAR_CENTROID),
            Set.of(),
            Set.of(FragmentState.Feature.KILLS_PIXELS),
            FragmentState.ComputedDepth.OFF,
            5,
            List.of(new Attribute(0, Varying.Kind.GENERIC, 9, 3, true)),
            List.of()),
        Objects.requireNonNull(kernel.metadata()).stage());
  }

  @Test
  void sanitizesYamlSyntaxInEntryName() {
    populateKernelMetadata();
    Kernel kernel = ElfReader.read(writeElf(TIGER_LAKE, "a: [b]\n#it's")).kernels().getFirst();
    assertEquals("a: [b]_#it_s", kernel.name());
    assertEquals(32, Objects.requireNonNull(kernel.zeInfo()).simdWidth());
  }

  @Test
  void readsOrRejectsEveryTruncatedOrCorruptedFile() {
    populateKernelMetadata();
    byte[] file = writeElf(TIGER_LAKE, "main");
    int rejectedCount = 0;
    for (int offset = 0; offset < file.length; offset++) {
      byte[] truncated = Arrays.copyOf(file, offset);
      assertThrows(ElfException.class, () -> ElfReader.read(truncated));
      byte[] corrupted = file.clone();
      corrupted[offset] ^= (byte) 0x85;
      try {
        assertEquals(1, ElfReader.read(corrupted).kernels().size());
      } catch (ElfException e) {
        rejectedCount++;
      }
    }
    assertTrue(rejectedCount > file.length / 4);
  }

  @Test
  void passesOclocValidationAndDisassembly(@TempDir Path directory) throws IOException {
    populateKernelMetadata();
    for (Device device :
        List.of(
            TIGER_LAKE,
            new Device(Architecture.XE_HPG, 1270, 0),
            new Device(Architecture.XE2, 1275, 0))) {
      Path file =
          Files.write(directory.resolve(device.architecture() + ".elf"), writeElf(device, "main"));
      Ocloc.assertValid(file);
      assertTrue(Ocloc.disassembleMain(file).contains("nop"));
    }
  }
}
