package dev.kiln.spirv;

import dev.kiln.ir.InterfaceReflection;
import dev.kiln.ir.MatrixTarget;
import dev.kiln.ir.Op;
import dev.kiln.ir.ShaderException;
import dev.kiln.memory.ColumnArena;
import dev.kiln.spirv.cfg.ControlFlowTranslator;
import dev.kiln.spirv.core.DebugLineTracker;
import dev.kiln.spirv.core.InstructionTranslator;
import dev.kiln.spirv.core.TranslationContext;
import dev.kiln.spirv.core.TranslationOptions;
import dev.kiln.spirv.core.TypeDeclarations;
import dev.kiln.spirv.grammar.BuiltIn;
import dev.kiln.spirv.grammar.Decoration;
import dev.kiln.spirv.grammar.NumericType;
import dev.kiln.spirv.grammar.OpcodeClass;
import dev.kiln.spirv.io.ExecutionModeTranslator;
import dev.kiln.spirv.io.IoComponentAccess;
import dev.kiln.spirv.io.IoComponentTable;
import dev.kiln.spirv.io.OutputVariables;
import dev.kiln.spirv.io.StreamOutputMap;
import dev.kiln.spirv.io.WorkgroupSizeResolver;
import dev.kiln.spirv.memory.CooperativeMatrixAccess;
import dev.kiln.spirv.memory.LoadStoreTranslator;
import dev.kiln.spirv.memory.MemcpyExpander;
import dev.kiln.spirv.memory.PointerTranslator;
import dev.kiln.spirv.memory.RayQueryVariables;
import dev.kiln.spirv.memory.ScalarizedAccess;
import dev.kiln.spirv.memory.VariableAllocator;
import dev.kiln.spirv.memory.VariableDeclarations;
import dev.kiln.spirv.ops.ArithmeticTranslator;
import dev.kiln.spirv.ops.AtomicTranslator;
import dev.kiln.spirv.ops.BarrierTranslator;
import dev.kiln.spirv.ops.ComparisonTranslator;
import dev.kiln.spirv.ops.CompositeTranslator;
import dev.kiln.spirv.ops.ConstantTranslator;
import dev.kiln.spirv.ops.ConversionTranslator;
import dev.kiln.spirv.ops.CooperativeMatrixTranslator;
import dev.kiln.spirv.ops.GlslStd450Translator;
import dev.kiln.spirv.ops.ImageOperands;
import dev.kiln.spirv.ops.ImageTranslator;
import dev.kiln.spirv.ops.IntegerDotProductTranslator;
import dev.kiln.spirv.ops.IntelIntegerTranslator;
import dev.kiln.spirv.ops.MatrixMultiplyTranslator;
import dev.kiln.spirv.ops.MultiplyAddFusion;
import dev.kiln.spirv.ops.RayQueryTranslator;
import dev.kiln.spirv.ops.StageInstructionTranslator;
import dev.kiln.spirv.ops.SubgroupTranslator;
import dev.kiln.spirv.ops.TextureTranslator;
import dev.kiln.spirv.reader.DecorationTable;
import dev.kiln.spirv.reader.EntryPointOperands;
import dev.kiln.spirv.reader.SpirvModule;

/**
 * Translates one entry point: its declarations in module order, then its blocks in control-flow
 * order.
 */
final class EntryPointTranslator extends InstructionTranslator {

  private final VariableAllocator allocator;
  private final IoComponentTable ioComponents;
  private final IoComponentAccess ioAccess;
  private final OutputVariables outputs;
  private final PointerTranslator pointers;
  private final LoadStoreTranslator memory;
  private final VariableDeclarations variables;
  private final TypeDeclarations typeDeclarations;
  private final ConstantTranslator constants;
  private final WorkgroupSizeResolver workgroup;
  private final ExecutionModeTranslator modes;
  private final CompositeTranslator composites;
  private final MultiplyAddFusion fusion;
  private final ArithmeticTranslator arithmetic;
  private final ComparisonTranslator comparisons;
  private final ConversionTranslator conversions;
  private final MatrixMultiplyTranslator matrixProducts;
  private final CooperativeMatrixAccess matrixAccess;
  private final CooperativeMatrixTranslator cooperativeMatrices;
  private final IntegerDotProductTranslator integerDots;
  private final IntelIntegerTranslator integerFunctions;
  private final MemcpyExpander memcpyExpander;
  private final GlslStd450Translator glsl;
  private final TextureTranslator textures;
  private final ImageTranslator images;
  private final BarrierTranslator barriers;
  private final AtomicTranslator atomics;
  private final SubgroupTranslator subgroups;
  private final StageInstructionTranslator stageInstructions;
  private final RayQueryTranslator rayQueries;
  private final DebugLineTracker lines;
  private final ControlFlowTranslator controlFlow;

  EntryPointTranslator(ColumnArena arena, TranslationContext context) {
    super(context);
    StreamOutputMap streamOutputs = new StreamOutputMap(arena, info);
    allocator = new VariableAllocator(arena, context);
    ioComponents = new IoComponentTable(arena, context, streamOutputs);
    ioAccess = new IoComponentAccess(context, ioComponents);
    outputs = new OutputVariables(arena, context, ioComponents, ioAccess, streamOutputs);
    pointers = new PointerTranslator(context, allocator);
    ScalarizedAccess scalarizedAccess = new ScalarizedAccess(context, ioComponents, ioAccess);
    memory = new LoadStoreTranslator(arena, context, allocator, pointers, scalarizedAccess);
    memcpyExpander = new MemcpyExpander(context, allocator);
    variables = new VariableDeclarations(arena, context, allocator, memory, ioComponents, outputs);
    typeDeclarations = new TypeDeclarations(context);
    constants = new ConstantTranslator(context, pointers);
    workgroup = new WorkgroupSizeResolver(context, ioAccess);
    modes = new ExecutionModeTranslator(context, workgroup);
    composites = new CompositeTranslator(context, pointers);
    fusion = new MultiplyAddFusion(arena, context);
    arithmetic = new ArithmeticTranslator(context, fusion);
    comparisons = new ComparisonTranslator(context);
    conversions = new ConversionTranslator(context, pointers);
    matrixProducts = new MatrixMultiplyTranslator(arena, context, fusion);
    matrixAccess = new CooperativeMatrixAccess(context, allocator);
    cooperativeMatrices = new CooperativeMatrixTranslator(context);
    integerDots = new IntegerDotProductTranslator(context, conversions);
    integerFunctions = new IntelIntegerTranslator(context);
    glsl =
        new GlslStd450Translator(
            context, arithmetic, matrixProducts, conversions, memory, scalarizedAccess, ioAccess);
    ImageOperands image = new ImageOperands(context);
    textures = new TextureTranslator(context, image);
    images = new ImageTranslator(context, image, allocator.descriptors());
    barriers = new BarrierTranslator(context);
    atomics = new AtomicTranslator(context, allocator, memory, images, barriers);
    subgroups = new SubgroupTranslator(context, ioAccess);
    stageInstructions = new StageInstructionTranslator(context, modes, outputs, conversions);
    rayQueries = new RayQueryTranslator(context, new RayQueryVariables(arena, context, memory));
    lines = new DebugLineTracker(arena, context);
    controlFlow = new ControlFlowTranslator(arena, context, pointers);
  }

  DebugLineTracker lines() {
    return lines;
  }

  InterfaceReflection reflection() {
    return ioComponents;
  }

  /** Translates the OpEntryPoint at the cursor. */
  void translate(TranslationOptions options, MatrixTarget target) {
    int entryPoint = cursor.offset();
    int function = cursor.id(EntryPointOperands.FUNCTION);
    context.matrixLayout.reset(target, target.selectMatrixSubgroupSize(0));
    translateDeclarations(options);
    if (context.hasCooperativeMatrices()) {
      int subgroupSize = target.selectMatrixSubgroupSize(info.compute.countInvocations());
      if (subgroupSize != context.matrixLayout.laneCount()) {
        // Matrix types depend on the subgroup size, and are declared before the workgroup size is
        // known.
        context.matrixLayout.reset(target, subgroupSize);
        translateDeclarations(options);
      }
      info.requiredSubgroupSize = subgroupSize;
      matrixAccess.selectLayout();
    }
    variables.initializeSharedMemory(memcpyExpander, ioAccess);
    boolean hasInvariantOutputs = !context.invariantOutputs.isEmpty();
    if (hasInvariantOutputs) {
      builder.deferInexactRules();
      fusion.reset();
    }
    for (int offset = controlFlow.beginEntryPoint(function);
        offset != ControlFlowTranslator.FINISHED;
        offset = translateInstruction()) {
      cursor.moveTo(offset);
    }
    cursor.moveTo(entryPoint);
    outputs.finishOutputs(modes.hasTransformFeedback());
    workgroup.resolveDerivativeGroup();
    memory.propagateCopies();
    context.shader.commit();
    if (hasInvariantOutputs) {
      context.invariantOutputs.markSlice();
    }
  }

  /** Translates everything outside functions, for the OpEntryPoint at the cursor. */
  private void translateDeclarations(TranslationOptions options) {
    reset(options);
    int entryPoint = cursor.offset();
    int function = cursor.id(EntryPointOperands.FUNCTION);
    info.stage = EntryPointOperands.readStage(cursor);
    cursor.copyString(EntryPointOperands.NAME, info.entryName);
    rejectPassthroughInputs();
    modes.applyLiteralModes(function);
    context.shader.rebuild(module.words.size() / 4);
    for (int i = 0; i < module.declarations.size(); i++) {
      cursor.moveTo(module.declarations.get(i));
      translateDeclaration();
    }
    modes.applyIdModes(function);
    cursor.moveTo(entryPoint);
    workgroup.resolveSize();
  }

  /**
   * Rejects passthrough inputs, which are copied to the outputs although no instruction uses them.
   */
  private void rejectPassthroughInputs() {
    for (int i = cursor.findOperandAfterString(EntryPointOperands.NAME);
        cursor.hasOperand(i);
        i++) {
      if (module.unsupportedIds.isImplicitlyUsed(cursor.id(i))) {
        module.unsupportedIds.requireSupported(cursor.id(i));
      }
    }
  }

  private void reset(TranslationOptions options) {
    lines.reset();
    info.clear();
    context.reset(options);
    allocator.reset();
    memory.reset();
    ioComponents.reset();
    matrixProducts.reset();
    ioAccess.reset();
    outputs.reset();
    variables.reset();
    workgroup.reset();
  }

  private void translateDeclaration() {
    switch (cursor.opcode().opcodeClass) {
      case CONSTANT -> declareConstant();
      case VARIABLE -> {
        int scalarList = variables.declareGlobal();
        if (scalarList != VariableDeclarations.UNUSED) {
          values.bind(cursor.resultId(), getResultType(), scalarList);
        }
      }
      default -> typeDeclarations.declareType();
    }
  }

  private void declareConstant() {
    int id = cursor.resultId();
    int type = getResultType();
    int scalarList = translateConstant();
    builder.setFlags(0);
    if (decorations.getValue(id, Decoration.BUILT_IN, DecorationTable.ABSENT)
        == BuiltIn.WorkgroupSize.number) {
      scalarList = workgroup.setSizeConstant(scalarList);
    }
    values.bind(id, type, scalarList);
  }

  private int translateConstant() {
    return switch (cursor.opcode()) {
      case OpConstant, OpSpecConstant -> constants.translateNumber();
      case OpConstantTrue, OpSpecConstantTrue -> constants.translateBoolean(true);
      case OpConstantFalse, OpSpecConstantFalse -> constants.translateBoolean(false);
      case OpConstantComposite, OpSpecConstantComposite -> composites.translateConstruct();
      case OpConstantCompositeReplicateEXT, OpSpecConstantCompositeReplicateEXT ->
          composites.translateReplicate();
      case OpConstantDataKHR, OpSpecConstantDataKHR -> constants.translateConstantData();
      case OpConstantSizeOfEXT -> constants.translateDescriptorSize();
      case OpSpecConstantOp -> translateSpecConstantOp();
      default -> constants.translateNullOrUndef();
    };
  }

  /**
   * Translates OpSpecConstantOp. The builder folds the operation, because its operands are
   * constants.
   */
  private int translateSpecConstantOp() {
    cursor.unwrapSpecConstantOp();
    return switch (cursor.opcode().opcodeClass) {
      case INTEGER,
          SHIFT,
          LOGICAL,
          INTEGER_COMPARISON,
          CONVERSION,
          COMPOSITE,
          FLOAT,
          COOPERATIVE_LENGTH ->
          translateWithResult();
      default -> throw ShaderException.ofInvalid("is not allowed in OpSpecConstantOp");
    };
  }

  /**
   * Translates the instruction at the cursor and returns the word offset of the next instruction.
   */
  private int translateInstruction() {
    OpcodeClass opcodeClass = cursor.opcode().opcodeClass;
    if (opcodeClass == OpcodeClass.TERMINATOR) {
      int next = controlFlow.translateTerminator();
      lines.leaveCalls();
      return next;
    }
    if (opcodeClass == OpcodeClass.CALL) {
      lines.enterCall();
      return controlFlow.translateCall();
    }
    if (opcodeClass == OpcodeClass.VARIABLE && module.unsupportedIds.contains(cursor.resultId())) {
      return cursor.end();
    }
    if (opcodeClass.leadingWordCount == OpcodeClass.Format.NO_RESULT) {
      translateWithoutResult(opcodeClass);
    } else if (opcodeClass != OpcodeClass.EXTENDED || isGlsl()) {
      int scalarList = translateWithResult();
      builder.setFlags(0);
      context.scopes.defineId(cursor.resultId(), getResultType(), scalarList);
    }
    return cursor.end();
  }

  private boolean isGlsl() {
    int set = module.payloads.get(cursor.id(0));
    if (set == SpirvModule.DEBUG_INFO_SET) {
      lines.readDebugInfo();
    }
    return set == SpirvModule.GLSL_SET;
  }

  private void translateWithoutResult(OpcodeClass opcodeClass) {
    switch (opcodeClass) {
      case STORE -> memory.translateStore();
      case COOPERATIVE_STORE -> matrixAccess.translateStore();
      case SIZED_COPY -> memcpyExpander.translateSizedCopy();
      case LINE -> lines.readLine();
      case IMAGE_WRITE -> images.translateWrite();
      case ATOMIC_STORE -> atomics.translate();
      case BARRIER -> barriers.translate();
      case RAY_QUERY_EFFECT -> rayQueries.translateEffect();
      case STAGE_EFFECT -> stageInstructions.translateEffect();
      default -> {}
    }
  }

  private int translateWithResult() {
    return switch (cursor.opcode().opcodeClass) {
      case LOAD -> memory.translateLoad();
      case ACCESS_CHAIN -> pointers.translateAccessChain();
      case POINTER -> pointers.translatePointerQuery();
      case VARIABLE -> variables.declareLocal();
      case CONSTANT -> constants.translateNullOrUndef();
      case COMPOSITE -> composites.translate();
      case FLOAT -> arithmetic.translateFloatOp();
      case DERIVATIVE -> arithmetic.translateDerivative();
      case PRODUCT -> matrixProducts.translate();
      case COOPERATIVE_LOAD -> matrixAccess.translateLoad();
      case COOPERATIVE_PRODUCT -> cooperativeMatrices.translateProduct();
      case COOPERATIVE_LENGTH -> cooperativeMatrices.translateLength();
      case INTEGER -> arithmetic.translateIntegerOp();
      case EXTENDED_INTEGER -> arithmetic.translateExtendedIntegerOp();
      case SHIFT -> arithmetic.translateShift();
      case BIT_FIELD -> arithmetic.translateBitField();
      case BIT_COUNT -> arithmetic.translateBitQuery(Op.BIT_COUNT);
      case INTEGER_DOT -> integerDots.translate();
      case INTEGER_FUNCTION -> integerFunctions.translate();
      case LOGICAL -> arithmetic.translateLogicalOp();
      case ANY_OR_ALL -> arithmetic.translateAnyOrAll();
      case INTEGER_COMPARISON -> comparisons.translateComparison(NumericType.INTEGER);
      case FLOAT_COMPARISON -> comparisons.translateComparison(NumericType.FLOAT);
      case CONVERSION -> conversions.translateConversion();
      case CAST -> conversions.translateCast();
      case EXTENDED -> glsl.translate();
      case IMAGE -> images.translate();
      case SAMPLE -> textures.translate();
      case ATOMIC -> atomics.translate();
      case STAGE_QUERY -> stageInstructions.translateQuery();
      case RAY_QUERY -> rayQueries.translate();
      case VOTE -> subgroups.translateVote();
      case BALLOT -> subgroups.translateBallot();
      case SHUFFLE -> subgroups.translateShuffle();
      case REDUCTION -> subgroups.translateReduction();
      default ->
          throw new IllegalStateException(
              "opcode " + cursor.opcode() + " is not valid inside a block");
    };
  }
}
