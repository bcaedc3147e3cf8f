package dev.kiln.ir;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.kiln.ir.build.IrBuilder;
import dev.kiln.ir.build.Shader;
import dev.kiln.ir.text.IrPrinter;
import dev.kiln.memory.ColumnArena;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class RangeAnalysisTest {
  private static final List<Op> OPCODES =
      List.of(
          Op.AND,
          Op.OR,
          Op.XOR,
          Op.IADD,
          Op.IMUL,
          Op.UMUL_32X16,
          Op.UMUL_HIGH,
          Op.SHL,
          Op.USHR,
          Op.ISHR,
          Op.UMIN,
          Op.UMAX,
          Op.IMIN,
          Op.IMAX,
          Op.UDIV,
          Op.UMOD,
          Op.UADD_CARRY,
          Op.U2U,
          Op.I2I);

  private final ColumnArena arena = new ColumnArena();
  private final Shader shader = new Shader(arena);
  private final SplittableRandom random = new SplittableRandom(1);

  @AfterEach
  void close() {
    arena.close();
  }

  @Test
  void boundsEveryValueOfRandomPrograms() {
    shader.setSimplifying(false);
    for (int program = 0; program < 3000; program++) {
      IrBuilder builder = shader.rebuild(0);
      int input =
          builder.emitTyped(Op.SYSTEM_VALUE, Type.B32, SystemValue.VERTEX_INDEX.code(), 0, 0);
      List<Integer> values = new ArrayList<>(List.of(input));
      for (int i = 0; i < 10; i++) {
        values.add(emitRandomInstruction(builder, values));
      }
      BasicBlockEvaluator evaluator = new BasicBlockEvaluator(builder.ir(), 0);
      for (int iteration = 0; iteration < 20; iteration++) {
        evaluator.set(input, OperandGenerator.generateBits(random, Type.B32, false));
        evaluator.run();
        for (int inst = Ir.FIRST; inst < builder.ir().size(); inst++) {
          long value = evaluator.get(inst);
          int checkedInst = inst;
          assertTrue(
              value <= builder.ranges().getUpperBound(inst)
                  && (value & ~builder.ranges().getPossibleOnes(inst)) == 0,
              () -> "%" + checkedInst + " is " + value + " in\n" + IrPrinter.print(builder.ir()));
        }
      }
    }
  }

  @Test
  void propagatesWorkgroupSizeToOffset() {
    shader.info().compute.workgroupSize[0] = 100;
    IrBuilder builder = shader.rebuild(0);
    int id = builder.emitTyped(Op.SYSTEM_VALUE, Type.B32, SystemValue.LOCAL_ID.code(), 0, 0);
    int offset =
        builder.emit(Op.IADD, builder.emit(Op.IMUL, id, builder.getInt32(12)), builder.getInt32(8));
    assertEquals(99 * 12 + 8, builder.ranges().getUpperBound(offset));
    assertEquals(0, builder.ranges().getPossibleOnes(offset) & 3);
  }

  private int emitRandomInstruction(IrBuilder builder, List<Integer> values) {
    Op op = OPCODES.get(random.nextInt(OPCODES.size()));
    int a = values.get(random.nextInt(values.size()));
    if (op.operandCount() == 1) {
      return builder.emitConversion(
          op, Type.B32, builder.emitConversion(op, random.nextBoolean() ? Type.B8 : Type.B16, a));
    }
    int b =
        random.nextBoolean()
            ? values.get(random.nextInt(values.size()))
            : builder.getConstant(Type.B32, OperandGenerator.generateBits(random, Type.B32, false));
    return builder.emit(op, a, b);
  }
}
