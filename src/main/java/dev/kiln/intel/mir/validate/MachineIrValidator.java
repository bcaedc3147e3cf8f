package dev.kiln.intel.mir.validate;

import dev.kiln.intel.mir.MachineBuilder;

/**
 * Checks the invariants of the machine IR: control-flow nesting, operands, send payloads, flags and
 * reaching definitions. Each check is one linear scan.
 */
public final class MachineIrValidator {
  /** The form of the machine IR, which determines the invariants that apply. */
  public enum Form {
    /** As {@link #VIRTUAL}, except that the pooled constants are not loaded yet. */
    SELECTED,
    /** Virtual registers, with every phi still written by its copies. */
    VIRTUAL,
    /** Virtual registers after spilling, which replaces coalesced vregs by their leaders. */
    SPILLED,
    /** Physical registers. */
    ASSIGNED
  }

  private MachineIrValidator() {}

  /** Throws {@link InvalidMachineIrException} at the first violation in the builder's code. */
  public static void validate(MachineBuilder machine, Form form) {
    MachineProgram program = MachineProgram.of(machine);
    NestingValidator.validate(program);
    new OperandValidator(program, form).validate();
    new SendValidator(program).validate();
    new FlagValidator(program).validate();
    if (form != Form.ASSIGNED) {
      new DefinitionValidator(program, form).validate();
    }
  }
}
