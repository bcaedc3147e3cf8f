package dev.kiln.link;

import static dev.kiln.ir.Ir.NONE;

import dev.kiln.elf.StageState;
import dev.kiln.ir.Ir;
import dev.kiln.ir.Op;
import dev.kiln.ir.ShaderInfo;
import dev.kiln.ir.SystemValue;
import dev.kiln.ir.Type;
import dev.kiln.ir.VaryingSlot;
import dev.kiln.ir.build.Rewriter;
import dev.kiln.ir.build.Shader;
import dev.kiln.memory.ColumnArena;
import dev.kiln.memory.IntColumn;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Simplifies a shader's inputs with what the previous stage outputs:
 *
 * <ul>
 *   <li>A constant, or a load of a uniform, replaces the input. An output that is never written is
 *       zero.
 *   <li>Inputs whose outputs have the same value all read one of them.
 *   <li>An input that is equal at all vertices of a primitive is read without interpolation.
 * </ul>
 *
 * <p>Costs one rewrite if any input is replaced, so that the constants are folded.
 */
final class InputPropagation extends Rewriter {
  private final ConvergenceAnalysis convergence;
  private final UniformCopier uniforms;

  // Indexed by twice the producer's value, plus one for flat inputs: the first address that is
  // read.
  private final IntColumn firstAddresses;

  private @Nullable LinkedStage producer;

  InputPropagation(ColumnArena arena, Shader shader) {
    super(arena, shader);
    convergence = new ConvergenceAnalysis(arena);
    uniforms = new UniformCopier(shader);
    firstAddresses = arena.newIntColumn();
  }

  void propagateOutputs(LinkedStage previousStage, IntColumn reads) {
    producer = previousStage;
    Ir ir = shader.ir();
    firstAddresses.reset(2 * previousStage.ir().size(), VaryingMap.REMOVED);
    if (ir.contains(Op.INTERPOLATE)) {
      convergence.analyze(previousStage.ir(), previousStage.info().stage);
    }
    boolean replacesInput = readsOutputPatchSize(ir);
    for (int index = 0; index < reads.size(); index++) {
      int inst = reads.get(index);
      int value = findOutputValue(ir, inst);
      if (isReplaceable(value)) {
        replacesInput = true;
      } else if (value != OutputAnalysis.UNKNOWN) {
        simplifyInPlace(ir, inst, value);
      }
    }
    if (replacesInput) {
      run();
    }
  }

  /** Returns the producer's value that {@code inst} reads, as {@link OutputAnalysis} does. */
  private int findOutputValue(Ir ir, int inst) {
    return IoInstructions.isInputRead(ir, inst)
            && IoInstructions.hasLocation(IoInstructions.getAddress(ir, inst))
            && !IoInstructions.isIndirect(ir, inst)
        ? getProducer().outputValues.getValue(IoInstructions.getAddress(ir, inst))
        : OutputAnalysis.UNKNOWN;
  }

  private boolean isReplaceable(int value) {
    return value != OutputAnalysis.UNKNOWN
        && (value == NONE
            || getProducer().ir().isConstant(value)
            || uniforms.canCopy(getProducer(), value));
  }

  private boolean readsOutputPatchSize(Ir ir) {
    int inst = ir.findOpcode(Op.SYSTEM_VALUE, Ir.FIRST);
    while (inst < ir.size() && !isOutputPatchSize(ir, inst)) {
      inst = ir.findOpcode(Op.SYSTEM_VALUE, inst + 1);
    }
    return inst < ir.size();
  }

  private boolean isOutputPatchSize(Ir ir, int inst) {
    return ir.op(inst) == Op.SYSTEM_VALUE
        && ir.immediate(inst, 0) == SystemValue.PATCH_VERTICES.code()
        && shader.info().stage == StageState.Kind.TESS_EVALUATION;
  }

  private void simplifyInPlace(Ir ir, int read, int value) {
    ShaderInfo info = shader.info();
    if (info.stage == StageState.Kind.FRAGMENT && IoInstructions.selectsVertex(ir, read)) {
      return;
    }
    if (storesEveryOutputOnce(getProducer().info().stage)) {
      int address = IoInstructions.getAddress(ir, read);
      // The setup stage either interpolates a slot or does not.
      int key = 2 * value + (info.fragment.flatInputs[VaryingSlot.slot(address)] ? 1 : 0);
      if (firstAddresses.get(key) == VaryingMap.REMOVED) {
        firstAddresses.set(key, address);
      }
      ir.setImmediate(read, 0, firstAddresses.get(key));
    }
    if (ir.op(read) == Op.INTERPOLATE && convergence.isConvergent(value)) {
      // The slot stays interpolated: a load reads its value at the first vertex.
      ir.replaceInterpolationWithLoad(read);
    }
  }

  /** In other stages, two outputs of one value may be stored for different vertices. */
  private static boolean storesEveryOutputOnce(StageState.Kind stage) {
    return stage == StageState.Kind.VERTEX || stage == StageState.Kind.TESS_EVALUATION;
  }

  @Override
  protected int rewriteInstruction(int inst) {
    LinkedStage previousStage = getProducer();
    if (isOutputPatchSize(source, inst)) {
      return builder.getInt32(previousStage.info().tessellation.outputVertices);
    }
    int value = findOutputValue(source, inst);
    if (!isReplaceable(value)) {
      return copyInstruction(inst);
    }
    if (value == NONE) {
      return builder.getInt32(0);
    }
    return previousStage.ir().isConstant(value)
        ? builder.getConstant(Type.B32, previousStage.ir().constantBits(value))
        : uniforms.emitCopy(previousStage, value);
  }

  private LinkedStage getProducer() {
    return Objects.requireNonNull(producer);
  }
}
