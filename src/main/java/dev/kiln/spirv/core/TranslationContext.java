package dev.kiln.spirv.core;

import dev.kiln.ir.ShaderException;
import dev.kiln.ir.build.InvariantOutputs;
import dev.kiln.ir.build.Shader;
import dev.kiln.ir.build.SsaBuilder;
import dev.kiln.memory.ColumnArena;
import dev.kiln.spirv.grammar.Capability;
import dev.kiln.spirv.grammar.TranslationLimits;
import dev.kiln.spirv.reader.InstructionCursor;
import dev.kiln.spirv.reader.SpirvModule;

/** The state that all translators share while one entry point is translated. */
public final class TranslationContext {
  public final Shader shader;
  public final SpirvModule module;

  /** The cursor on the instruction that is being translated. */
  final InstructionCursor cursor;

  public final TranslationStepLimit stepLimit = new TranslationStepLimit();
  final TypeTable types;
  final ValueTable values;
  public final SsaBuilder variables;
  public final ScopeTracker scopes;
  public final FastMathResolver fastMath;
  public final InvariantOutputs invariantOutputs;
  public final MatrixLayout matrixLayout;
  public TranslationOptions options = TranslationOptions.DEFAULT;

  /** The call depth of the current instruction; 0 in the entry point's function. */
  public int callDepth;

  /** The word offset of the terminator of the current block. */
  public int terminatorOffset;

  public boolean usesDerivatives;

  public TranslationContext(
      ColumnArena arena, Shader shader, SpirvModule module, InstructionCursor cursor) {
    this.shader = shader;
    this.module = module;
    this.cursor = cursor;
    types = new TypeTable(arena, module);
    values = new ValueTable(arena, module, types, stepLimit);
    variables = new SsaBuilder(arena, shader.builder());
    scopes = new ScopeTracker(arena, module, types, values, variables, shader.builder());
    fastMath = new FastMathResolver(module.decorations);
    invariantOutputs = new InvariantOutputs(arena, shader);
    matrixLayout = new MatrixLayout(shader.builder());
  }

  /** Returns whether the entry point can use cooperative matrices, which fix its subgroup size. */
  public boolean hasCooperativeMatrices() {
    return module.declares(Capability.CooperativeMatrixKHR) && shader.info().stage.hasWorkgroup();
  }

  /** Throws if the IR size or the number of steps spent on merging variables exceeds its limit. */
  public void checkSizeLimits() {
    // A phi with thousands of operands becomes as many copies.
    if (shader.builder().ir().countInstructionsAndPoolEntries()
        > TranslationLimits.MAX_IR_INSTRUCTIONS) {
      throw ShaderException.ofLimit(
          "after inlining, the shader has "
              + shader.builder().ir().countInstructionsAndPoolEntries()
              + " instructions and list operands, but the limit is "
              + TranslationLimits.MAX_IR_INSTRUCTIONS);
    }
    stepLimit.addSteps(variables.getAndResetStepCount());
  }

  public void reset(TranslationOptions newOptions) {
    options = newOptions;
    callDepth = 0;
    usesDerivatives = false;
    stepLimit.reset();
    types.reset();
    values.reset(module.idBound());
    variables.reset();
    scopes.reset();
    fastMath.reset();
    invariantOutputs.reset();
  }
}
