package dev.kiln.intel.select;

import dev.kiln.intel.matrix.AccumulatorRegisters;
import dev.kiln.intel.matrix.MatrixSelector;
import dev.kiln.intel.mir.FlagMaterializer;
import dev.kiln.intel.mir.MachineBuilder;
import dev.kiln.intel.mir.SelectionContext;
import dev.kiln.intel.mir.Selector;
import dev.kiln.intel.mir.TargetOp;
import dev.kiln.ir.Ir;
import dev.kiln.ir.Op;
import dev.kiln.ir.ShaderException;
import dev.kiln.ir.Type;
import dev.kiln.pass.analysis.DivergenceAnalysis;

/**
 * Translates optimized IR to machine IR at one SIMD width, in one pass.
 *
 * <p>Every value is computed at its definition, even if its users fold it into modifiers and
 * regions. {@code MachineDeadCodeElimination} then removes the unused instructions.
 */
public final class InstructionSelector implements DivergenceAnalysis.Policy {
  private final SelectionContext selection;
  private final Selector[] selectors;
  private final FloatControlEmitter floatControl;
  private final FloatSelector floats;
  private final IntegerSelector integers;
  private final BitSelector bits;
  private final ConversionSelector conversions;
  private final ConditionalMoveSelector conditionalMoves;
  private final ControlFlowSelector controlFlow;
  private final AccumulatorRegisters accumulators;
  private final MatrixSelector matrices;

  public InstructionSelector(SelectionContext selection, Selector[] selectors) {
    this.selection = selection;
    this.selectors = selectors;
    floatControl = new FloatControlEmitter(selection);
    floats = new FloatSelector(selection);
    integers = new IntegerSelector(selection);
    bits = new BitSelector(selection);
    conversions = new ConversionSelector(selection, floatControl);
    conditionalMoves = new ConditionalMoveSelector(selection);
    accumulators = new AccumulatorRegisters(selection);
    matrices = new MatrixSelector(selection, accumulators);
    controlFlow = new ControlFlowSelector(selection, conditionalMoves, accumulators);
  }

  /** Runs the analyses that are independent of the SIMD width. */
  public void analyzeShader() {
    Ir ir = selection.ir();
    selection.divergence.analyzeDivergence(ir, this);
    selection.uses.analyzeUses(ir);
    BroadcastAnalysis.markBroadcastValues(selection);
    floats.findSaturations();
    accumulators.analyzeShader();
  }

  @Override
  public boolean isUniform(int inst, boolean assumed) {
    return assumed || TargetOp.of(selection.ir(), inst) == TargetOp.BLOCK_READ;
  }

  public void selectShader(int width) {
    Ir ir = selection.ir();
    MachineBuilder machine = selection.machine;
    machine.beginProgram(selection.device, width);
    selection.values.reset();
    controlFlow.reset();
    accumulators.beginSelection();
    matrices.beginSelection();
    for (Selector selector : selectors) {
      selector.beginSelection();
    }
    floatControl.emitInitialModes();
    for (int inst = Ir.FIRST; inst < ir.size(); inst++) {
      Op op = ir.op(inst);
      if (!op.isLiteral() && !op.isPhi()) {
        machine.setUniform(selection.values.isUniform(inst));
        machine.code().setCurrentLine(ir.line(inst));
        selectInstruction(ir, inst, op);
      }
    }
    machine.setUniform(false);
    for (int i = selectors.length - 1; i >= 0; i--) {
      selectors[i].endSelection();
    }
  }

  private void selectInstruction(Ir ir, int inst, Op op) {
    if (op.isArithmetic()) {
      selectArithmetic(ir, inst, op);
    } else if (op == Op.COMPONENT) {
      selection.values.bindLocation(
          inst, selection.values.getComponent(ir.src0(inst), ir.src1(inst)));
    } else if (op.isControl()) {
      controlFlow.select(inst, op);
    } else if (op == Op.MATRIX_MULTIPLY_ADD) {
      matrices.select(inst);
    } else {
      dispatchToSelectors(inst, op);
    }
  }

  private void selectArithmetic(Ir ir, int inst, Op op) {
    if (ir.type(inst) == Type.BOOL && selection.conditions.isDeferred(inst)) {
      return;
    }
    if (FlagMaterializer.isComparison(op)) {
      selection.conditions.materializeInRegister(inst);
    } else if (op == Op.SELECT) {
      conditionalMoves.select(inst, ir.src0(inst), ir.src1(inst), ir.src2(inst));
    } else if (!(op.hasFloatOperands()
            ? floats.select(inst, op)
            : integers.select(inst, op) || bits.select(inst, op))
        && !conversions.select(inst, op)) {
      throw new IllegalStateException(op.mnemonic() + " was not lowered");
    }
  }

  private void dispatchToSelectors(int inst, Op op) {
    for (Selector selector : selectors) {
      if (selector.select(inst)) {
        return;
      }
    }
    throw ShaderException.ofUnsupported(op.mnemonic() + " in this stage")
        .withLocation(-1, selection.shader.ir().line(inst));
  }
}
