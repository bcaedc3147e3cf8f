package dev.kiln.link;

import dev.kiln.ir.InterfaceDeclarations;
import dev.kiln.ir.InterfaceReflection;
import dev.kiln.ir.Ir;
import dev.kiln.ir.ShaderException;
import dev.kiln.ir.VaryingSlot;
import dev.kiln.memory.IntColumn;

/**
 * Checks that the previous stage declares every input that a shader reads, with the same scalar
 * type. As in Vulkan, variables match by location and component, and an output may have more
 * components than its input.
 */
final class InterfaceMatcher {
  private InterfaceMatcher() {}

  /** Throws an exception that names the first variable of {@code inputs} that does not match. */
  static void matchInputs(
      Ir ir,
      IntColumn reads,
      InterfaceDeclarations inputs,
      LinkedStage producer,
      InterfaceReflection reflection) {
    for (int index = 0; index < reads.size(); index++) {
      int inst = reads.get(index);
      int address = IoInstructions.getAddress(ir, inst);
      if (IoInstructions.hasLocation(address)
          && !(producer.outputs.isDeclared(address)
              && producer.outputs.hasSameType(inputs, address))) {
        throw createMismatch(inputs, producer, reflection, address).withLocation(-1, ir.line(inst));
      }
    }
  }

  private static ShaderException createMismatch(
      InterfaceDeclarations inputs,
      LinkedStage producer,
      InterfaceReflection reflection,
      int address) {
    int slot = VaryingSlot.slot(address);
    String input =
        "input %s reads component %d of %slocation %d"
            .formatted(
                reflection.formatVariable(inputs.variable(address), inputs.member(address)),
                VaryingSlot.component(address),
                slot < VaryingSlot.PATCH ? "" : "patch ",
                slot % VaryingSlot.LOCATION_COUNT);
    String stage = StageOrder.formatStage(producer.info().stage);
    return ShaderException.ofLink(
        producer.outputs.isDeclared(address)
            ? "%s as a %s, but the %s shader outputs a %s"
                .formatted(
                    input, inputs.formatType(address), stage, producer.outputs.formatType(address))
            : "%s, but the %s shader declares no output there".formatted(input, stage));
  }
}
