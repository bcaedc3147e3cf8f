package dev.kiln.intel.select;

import dev.kiln.intel.mir.MachineBuilder;
import dev.kiln.intel.mir.SelectionContext;
import dev.kiln.intel.mir.SourceModifierMatcher;
import dev.kiln.intel.mir.ValueLocations;
import dev.kiln.ir.Op;

/** Selects machine instructions for one class of arithmetic opcodes. */
abstract class ArithmeticSelector {
  final SelectionContext selection;
  final MachineBuilder machine;
  final ValueLocations values;
  final SourceModifierMatcher modifiers;

  ArithmeticSelector(SelectionContext selection) {
    this.selection = selection;
    machine = selection.machine;
    values = selection.values;
    modifiers = selection.modifiers;
  }

  /**
   * Emits {@code inst} and records the location of its result. Returns false if {@code op} belongs
   * to another class.
   */
  abstract boolean select(int inst, Op op);
}
