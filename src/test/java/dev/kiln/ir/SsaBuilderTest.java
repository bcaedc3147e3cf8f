package dev.kiln.ir;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.kiln.ir.build.IrBuilder;
import dev.kiln.ir.build.IrValidator;
import dev.kiln.ir.build.Shader;
import dev.kiln.ir.build.SsaBuilder;
import dev.kiln.memory.ColumnArena;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class SsaBuilderTest {
  private final ColumnArena arena = new ColumnArena();
  private final Shader shader = new Shader(arena);
  private final IrBuilder builder = shader.rebuild(0);
  private final Ir ir = builder.ir();
  private final SsaBuilder variables = new SsaBuilder(arena, builder);

  @AfterEach
  void validateIr() {
    try (arena) {
      shader.commit();
      IrValidator.validate(ir);
    }
  }

  @Test
  void mergesWritesOfBothBranches() {
    int initialValue = emitOpaqueValue();
    int thenVariable = resetAndDeclareVariable(initialValue);
    int elseVariable = variables.declareVariable(Type.B32);
    variables.writeVariable(elseVariable, initialValue);
    variables.beginIf(emitOpaqueCondition());
    int thenValue = emitOpaqueValue();
    variables.writeVariable(thenVariable, thenValue);
    variables.beginElse();
    assertEquals(initialValue, variables.readVariable(thenVariable));
    int elseValue = emitOpaqueValue();
    variables.writeVariable(elseVariable, elseValue);
    variables.endIf();
    assertPhi(Op.IF_PHI, thenVariable, thenValue, initialValue);
    assertPhi(Op.IF_PHI, elseVariable, initialValue, elseValue);
  }

  @Test
  void ignoresBranchThatExitsLoop() {
    int initialValue = emitOpaqueValue();
    int variable = resetAndDeclareVariable(initialValue);
    variables.beginLoop(LoopHint.NONE);
    variables.beginIf(emitOpaqueCondition());
    int written = emitOpaqueValue();
    variables.writeVariable(variable, written);
    variables.emitBreakIf(builder.getBool(true));
    variables.endIf();
    assertEquals(initialValue, variables.readVariable(variable));
    variables.endLoop();
    assertPhi(Op.EXIT_PHI, variable, written);
  }

  @Test
  void capturesCurrentValueAtEachBreak() {
    int initialValue = emitOpaqueValue();
    int loopCarried = resetAndDeclareVariable(initialValue);
    int notCarried = variables.declareVariable(Type.B32);
    variables.writeVariable(notCarried, initialValue);
    variables.beginLoop(LoopHint.NONE);
    variables.addLoopPhi(loopCarried);
    int phi = variables.readVariable(loopCarried);
    variables.emitBreakIf(emitOpaqueCondition());
    int next = emitOpaqueValue();
    variables.writeVariable(loopCarried, next);
    variables.writeVariable(notCarried, next);
    variables.emitBreakIf(builder.getBool(false));
    variables.emitBreakIf(emitOpaqueCondition());
    variables.endLoop();
    assertEquals(List.of(initialValue, next), List.of(ir.src0(phi), ir.src1(phi)));
    assertPhi(Op.EXIT_PHI, loopCarried, phi, next);
    assertPhi(Op.EXIT_PHI, notCarried, initialValue, next);
  }

  @Test
  void insertsNoPhiForKilledVariable() {
    int variable = resetAndDeclareVariable(emitOpaqueValue());
    variables.beginIf(emitOpaqueCondition());
    variables.writeVariable(variable, emitOpaqueValue());
    variables.killVariable(variable);
    variables.endIf();
    assertEquals(Op.END_IF, ir.op(ir.size() - 1));
  }

  /** Resets the SSA builder and declares one variable initialized to {@code value}. */
  private int resetAndDeclareVariable(int value) {
    variables.reset();
    int variable = variables.declareVariable(Type.B32);
    variables.writeVariable(variable, value);
    return variable;
  }

  private int emitOpaqueValue() {
    return builder.emit(Op.BALLOT, emitOpaqueCondition());
  }

  private int emitOpaqueCondition() {
    return builder.emit(Op.ELECT, Ir.NONE);
  }

  private void assertPhi(Op op, int variable, int... operands) {
    int phi = variables.readVariable(variable);
    assertEquals(op, ir.op(phi));
    assertEquals(operands.length, ir.operandCount(phi));
    for (int i = 0; i < operands.length; i++) {
      assertEquals(operands[i], ir.operand(phi, i));
    }
  }
}
