package dev.kiln.tools.exec.driver;

import dev.kiln.elf.Bytes;
import dev.kiln.elf.Device.Architecture;
import dev.kiln.elf.Kernel;
import dev.kiln.elf.Metadata;
import dev.kiln.intel.device.DeviceInfo;
import dev.kiln.intel.device.DeviceTable;
import dev.kiln.intel.validate.IsaValidator;
import dev.kiln.intel.validate.ValidationError;
import dev.kiln.sim.Program;
import dev.kiln.tools.exec.ShaderExecutionException;
import java.util.List;
import java.util.stream.Gatherers;

/** The validated, decoded code and the metadata of a shader, shared by all its launches. */
final class LoadedShader {
  final Architecture architecture;
  final DeviceInfo deviceInfo;
  final Metadata metadata;
  final Program code;
  final Bytes constantData;
  final long stepLimit;

  LoadedShader(
      Architecture architecture,
      Kernel kernel,
      Metadata metadata,
      Bytes constantData,
      long stepLimit) {
    this.stepLimit = stepLimit;
    this.architecture = architecture;
    this.metadata = metadata;
    this.constantData = constantData;

    int registerCount = metadata.execution().registers();
    deviceInfo = DeviceTable.findDevice(architecture).withRegisterCount(registerCount);
    byte[] bytes = kernel.code().toArray();
    List<ValidationError> errors = IsaValidator.check(deviceInfo, bytes);
    if (!errors.isEmpty()) {
      throw new ShaderExecutionException("the code fails ISA validation: " + errors.getFirst());
    }
    code = Program.decode(architecture, registerCount, bytes);
  }

  int simdWidth() {
    return metadata.execution().simdWidth();
  }

  int registerDwords() {
    return architecture.registerBytes() / Integer.BYTES;
  }

  /** Returns the first register of the inputs of a graphics stage. */
  int getInputRegister() {
    return metadata.push().endRegister(architecture);
  }

  /**
   * Partitions {@code items} into one batch per thread, where each item occupies {@code
   * lanesPerItem} lanes.
   */
  <T> List<List<T>> partitionIntoThreads(List<T> items, int lanesPerItem) {
    return items.stream().gather(Gatherers.windowFixed(simdWidth() / lanesPerItem)).toList();
  }

  /**
   * Verifies that a payload of {@code registerCount} registers ends before the push data, which the
   * hardware would otherwise write over it.
   */
  void requirePayloadFits(int registerCount) {
    int start = metadata.push().startRegister();
    if (registerCount > start) {
      throw new ShaderExecutionException(
          "the payload occupies %d registers, but push data starts at r%d"
              .formatted(registerCount, start));
    }
  }
}
