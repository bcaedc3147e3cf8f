package dev.kiln.tools.check;

import dev.kiln.elf.Binding;
import dev.kiln.tools.exec.ResourceBindings;
import java.util.List;

/**
 * The limits that an execution engine places on generated inputs.
 *
 * @param heapAddress the address of the memory into which generated pointers point
 * @param isForDevice whether inputs must be expressible both in Level Zero and in AmberScript:
 *     images have one mip level, and the combined image samplers of an array share one sampler
 * @param bindings those of the code under test, which show the variables that share bindless states
 */
record InputConstraints(long heapAddress, boolean isForDevice, List<Binding> bindings) {
  static final InputConstraints SIMULATOR = ofSimulator(List.of());

  static InputConstraints ofSimulator(List<Binding> bindings) {
    return new InputConstraints(ResourceBindings.DEFAULT_MAPPED_ADDRESS, false, bindings);
  }
}
