package dev.kiln.spirv.cfg;

import dev.kiln.ir.ShaderException;
import dev.kiln.ir.build.SsaBuilder;
import dev.kiln.memory.BitColumn;
import dev.kiln.memory.ColumnArena;
import dev.kiln.spirv.core.InstructionTranslator;
import dev.kiln.spirv.core.TranslationContext;
import dev.kiln.spirv.core.TypeTable;
import dev.kiln.spirv.grammar.SpirvOpcode;
import dev.kiln.spirv.memory.PointerTranslator;
import dev.kiln.spirv.reader.BlockTable;

/**
 * Inlines functions: binds their parameters, merges their return values and retires their
 * variables.
 */
final class FunctionInliner extends InstructionTranslator {
  private final ConstructStack constructs;
  private final PointerTranslator pointers;
  private final BlockTable blocks;
  private final SsaBuilder variables;
  private final BitColumn activeFunctions;
  private int activationCount;

  FunctionInliner(
      ColumnArena arena,
      TranslationContext context,
      ConstructStack constructs,
      PointerTranslator pointers) {
    super(context);
    this.constructs = constructs;
    this.pointers = pointers;
    blocks = module.blocks;
    variables = context.variables;
    activeFunctions = arena.newBitColumn();
  }

  void reset() {
    activeFunctions.reset(blocks.functionCount());
    activationCount = 0;
  }

  /** Begins the entry point's function and returns its first label. */
  int beginEntryPoint(int id) {
    Construct function = beginFunction(id, 0);
    requireId(
        blocks.parameterCount(function.functionIndex) == 0
            && types.kind(function.resultType) == TypeTable.VOID,
        id,
        "entry point function %s must have no parameters and return void");
    return blocks.entryLabel(function.functionIndex);
  }

  /**
   * Begins the function that the OpFunctionCall at the cursor calls and returns its first label.
   */
  int beginCall() {
    Construct function = beginFunction(cursor.id(0), cursor.offset());
    context.callDepth++;
    types.requireMatch(function.resultType, getResultType());
    cursor.requireOperandCount(1 + blocks.parameterCount(function.functionIndex));
    for (int i = 1; cursor.hasOperand(i); i++) {
      int parameter = blocks.parameter(function.functionIndex, i - 1);
      int type = types.getType(module.getDefinition(parameter).resultTypeId());
      context.scopes.defineId(parameter, type, values.requireValueOfType(cursor.id(i), type));
    }
    return blocks.entryLabel(function.functionIndex);
  }

  /**
   * Writes the value of the OpReturnValue at the cursor to the result variables of {@code
   * function}. Also validates an OpReturn.
   */
  void setResult(Construct function) {
    boolean hasValue = cursor.opcode() == SpirvOpcode.OpReturnValue;
    requireType(
        hasValue != (types.kind(function.resultType) == TypeTable.VOID),
        function.resultType,
        "does not match the function's return type %s");
    if (hasValue) {
      int data = pointers.convertToData(cursor.id(0), function.resultType);
      context.stepLimit.addSteps(types.scalarCount(function.resultType));
      for (int i = 0; i < types.scalarCount(function.resultType); i++) {
        variables.writeVariable(function.firstResult + i, values.get(data + i));
      }
    }
  }

  /**
   * Ends the top function. If it was called, moves the cursor to the OpFunctionCall and defines its
   * result.
   */
  void endFunction() {
    Construct function = constructs.top();
    retireVariables(function.firstLocal, variables.variableCount());
    constructs.closeGuards();
    context.scopes.endFunction();
    activeFunctions.clear(function.functionIndex);
    constructs.pop();
    if (function.callOffset != 0) {
      context.callDepth--;
      cursor.moveTo(function.callOffset);
      int type = function.resultType;
      context.scopes.defineId(
          cursor.resultId(),
          type,
          pointers.convertFromData(type, readVariables(function.firstResult, type)));
      retireVariables(function.firstResult, function.firstLocal);
    }
  }

  private Construct beginFunction(int id, int callOffset) {
    int functionIndex = module.getPayload(id, SpirvOpcode.OpFunction);
    if (activeFunctions.get(functionIndex)) {
      throw ShaderException.ofInvalid("function " + module.formatId(id) + " is recursive");
    }
    activeFunctions.set(functionIndex);
    Construct function = constructs.push(Construct.Kind.FUNCTION, 0);
    function.functionIndex = functionIndex;
    function.activation = ++activationCount;
    function.callOffset = callOffset;
    function.resultType = types.getType(module.getDefinition(id).resultTypeId());
    function.firstResult = declareVariables(function.resultType);
    function.firstLocal = variables.variableCount();
    constructs.declareSkipFlag();
    context.scopes.beginFunction();
    return function;
  }

  private void retireVariables(int first, int end) {
    context.stepLimit.addSteps(end - first);
    for (int variable = first; variable < end; variable++) {
      variables.killVariable(variable);
    }
  }
}
