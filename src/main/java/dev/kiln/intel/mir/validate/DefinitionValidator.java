package dev.kiln.intel.mir.validate;

import static dev.kiln.intel.mir.validate.MachineProgram.DESTINATION;

import dev.kiln.intel.isa.InstructionControl;
import dev.kiln.intel.isa.MachineInstructionList;
import dev.kiln.intel.isa.Opcode;
import dev.kiln.intel.isa.SharedFunction;
import dev.kiln.intel.mir.MachineInstructionFlags;
import dev.kiln.intel.mir.VirtualRegisters;
import dev.kiln.intel.mir.validate.MachineIrValidator.Form;
import java.util.Arrays;
import java.util.BitSet;

/**
 * Checks that a definition reaches each use of a vreg. The definition must precede the use, and a
 * definition inside a branch of an {@code if} is visible only in that branch.
 *
 * <p>A phi has no copy on an edge whose incoming value is undefined, so a phi copy is visible to
 * all later instructions. The same applies to every definition after spilling, which deletes the
 * coalesced phi copies.
 */
final class DefinitionValidator {
  private static final int UNDEFINED = -1;
  private static final int PROGRAM_SCOPE = 0;

  private final MachineProgram program;
  private final MachineInstructionList code;
  private final Form form;
  // Indexed by vreg: the scope in which its definition is visible, or UNDEFINED.
  private final int[] definitionScopes;
  private final int[] parentScopes;
  private final BitSet closedScopes = new BitSet();
  private final BitSet writtenVregs = new BitSet();
  private int currentScope = PROGRAM_SCOPE;
  private int scopeCount = 1;

  DefinitionValidator(MachineProgram program, Form form) {
    this.program = program;
    this.form = form;
    code = program.code();
    definitionScopes = new int[program.registers().count()];
    Arrays.setAll(definitionScopes, vreg -> program.isIncoming(vreg) ? PROGRAM_SCOPE : UNDEFINED);
    parentScopes = new int[code.size() + 1];
  }

  void validate() {
    findWrittenVregs();
    for (int inst = 0; inst < code.size(); inst++) {
      for (int sourceIndex = 0; sourceIndex < DESTINATION; sourceIndex++) {
        checkUse(inst, sourceIndex);
      }
      recordDefinition(inst);
      switch (code.opcode(inst)) {
        case IF -> openScope();
        case ELSE -> {
          closeScope();
          openScope();
        }
        case ENDIF -> closeScope();
        default -> {}
      }
    }
  }

  private void checkUse(int inst, int sourceIndex) {
    int firstVreg = program.getFirstVreg(inst, sourceIndex);
    int endVreg = firstVreg + program.countVregs(inst, sourceIndex);
    for (int vreg = firstVreg; vreg < endVreg; vreg++) {
      if (!isDefined(vreg) && !isExempt(inst, vreg, vreg == firstVreg)) {
        throw program.createError(
            inst,
            "source %d reads v%d, which %s"
                .formatted(
                    sourceIndex,
                    vreg,
                    definitionScopes[vreg] == UNDEFINED
                        ? "has no earlier definition"
                        : "is defined only in a branch that has ended"));
      }
    }
  }

  private boolean isExempt(int inst, int vreg, boolean isFirstOfOperand) {
    if (code.opcode(inst) == Opcode.SCHEDULE_BARRIER) {
      // The barrier only extends the live range of its source.
      return true;
    }
    if (definitionScopes[vreg] != UNDEFINED) {
      // A uniform phi and a loop exit phi read their incoming values after the region has ended.
      return code.has(inst, InstructionControl.NO_MASK | MachineInstructionFlags.AFTER_LOOP);
    }
    return !writtenVregs.get(vreg)
        && (isPooledConstant(vreg) || allowsPadding(inst, isFirstOfOperand));
  }

  /** Only the constant pool creates a vreg that is {@code UNMASKED} before any write. */
  private boolean isPooledConstant(int vreg) {
    return form == Form.SELECTED && program.registers().hasFlag(vreg, VirtualRegisters.UNMASKED);
  }

  /**
   * Whether a payload register of {@code inst} may have no data. An output write omits the
   * components that the shader does not store, and a SIMD1 send fills only the first channel of a
   * payload that has the length of a wider message.
   */
  private boolean allowsPadding(int inst, boolean isFirstOfOperand) {
    if (!code.opcode(inst).isSend()) {
      return false;
    }
    SharedFunction unit = InstructionControl.sharedFunction(code.control(inst));
    return unit == SharedFunction.URB
        || unit == SharedFunction.RENDER_CACHE
        || (code.execSize(inst) == 1 && !isFirstOfOperand);
  }

  private void findWrittenVregs() {
    for (int inst = 0; inst < code.size(); inst++) {
      int firstVreg = program.getFirstVreg(inst, DESTINATION);
      writtenVregs.set(firstVreg, firstVreg + program.countVregs(inst, DESTINATION));
    }
  }

  private void recordDefinition(int inst) {
    boolean isAlwaysVisible = form == Form.SPILLED || code.has(inst, MachineInstructionFlags.PHI);
    int firstVreg = program.getFirstVreg(inst, DESTINATION);
    int endVreg = firstVreg + program.countVregs(inst, DESTINATION);
    for (int vreg = firstVreg; vreg < endVreg; vreg++) {
      if (isAlwaysVisible) {
        definitionScopes[vreg] = PROGRAM_SCOPE;
      } else if (!isDefined(vreg)) {
        definitionScopes[vreg] = currentScope;
      }
    }
  }

  private boolean isDefined(int vreg) {
    return definitionScopes[vreg] != UNDEFINED && !closedScopes.get(definitionScopes[vreg]);
  }

  private void openScope() {
    parentScopes[scopeCount] = currentScope;
    currentScope = scopeCount++;
  }

  private void closeScope() {
    closedScopes.set(currentScope);
    currentScope = parentScopes[currentScope];
  }
}
