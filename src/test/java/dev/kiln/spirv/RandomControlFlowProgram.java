package dev.kiln.spirv;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.ToIntFunction;

/**
 * A random GLSL function that consists mostly of control flow and can also be evaluated in Java. It
 * has every kind of early exit, calls with inout arguments, and a global variable.
 */
public final class RandomControlFlowProgram {
  private static final int LOCAL_COUNT = 3;
  private static final int TABLE_LENGTH = 6;
  private static final int FUNCTION_COUNT = 3;
  private static final int MAX_DEPTH = 4;

  private enum Exit {
    NONE,
    BREAK,
    CONTINUE,
    RETURN
  }

  private static final class Frame {
    final int[] global;
    final int[] locals = new int[LOCAL_COUNT];
    final int[] table = new int[TABLE_LENGTH];
    int result;

    Frame(int[] global, int first, int second) {
      this.global = global;
      locals[0] = first;
      locals[1] = second;
    }
  }

  private record Value(String text, ToIntFunction<Frame> evaluator) {}

  private record Condition(String text, Predicate<Frame> predicate) {}

  private record Statement(String text, Function<Frame, Exit> run) {}

  private record NestingContext(int depth, boolean mayBreak, boolean mayContinue) {
    NestingContext enterConstruct(boolean breaks, boolean continues) {
      return new NestingContext(depth - 1, mayBreak || breaks, mayContinue || continues);
    }
  }

  private final Random random;
  private final List<Statement> functions = new ArrayList<>();
  private int counterCount;

  public RandomControlFlowProgram(long seed) {
    random = new Random(seed);
    while (functions.size() < FUNCTION_COUNT) {
      functions.add(
          concatenateStatements(
              List.of(
                  generateBlock(new NestingContext(MAX_DEPTH, false, false)),
                  generateBlock(new NestingContext(MAX_DEPTH, false, false)),
                  generateReturn())));
    }
  }

  /**
   * Returns a compute shader that writes {@link #evaluate} of each invocation's index to a buffer.
   */
  public String generateShader(int invocationCount) {
    StringBuilder text =
        new StringBuilder(
            """
            #version 450
            layout(local_size_x = %d) in;
            layout(binding = 0) buffer Results { uint results[]; };
            uint global;
            """
                .formatted(invocationCount));
    for (int i = 0; i < FUNCTION_COUNT; i++) {
      text.append(
          """
          uint f%d(inout uint v0, uint v1) {
          uint v2 = 0u;
          uint table[6] = uint[](0u, 0u, 0u, 0u, 0u, 0u);
          %s}
          """
              .formatted(i, functions.get(i).text()));
    }
    return text
        + """
        void main() {
        uint x = global = gl_LocalInvocationIndex;
        uint r = f%d(x, x * 7u);
        results[gl_LocalInvocationIndex] = r ^ x * 3u ^ global * 5u; }
        """
            .formatted(FUNCTION_COUNT - 1);
  }

  public int evaluate(int x) {
    Frame frame = new Frame(new int[] {x}, x, x * 7);
    Exit _ = functions.getLast().run().apply(frame);
    return frame.result ^ frame.locals[0] * 3 ^ frame.global[0] * 5;
  }

  private Statement generateBlock(NestingContext nesting) {
    List<Statement> statements = new ArrayList<>();
    for (int i = random.nextInt(4); i > 0; i--) {
      statements.add(generateStatement(nesting));
    }
    if (nesting.depth() < MAX_DEPTH && random.nextInt(3) == 0) {
      statements.add(generateExit(nesting));
    }
    return concatenateStatements(statements);
  }

  private static Statement concatenateStatements(List<Statement> statements) {
    return new Statement(
        String.join("", statements.stream().map(Statement::text).toList()),
        frame -> {
          Exit exit = Exit.NONE;
          for (int i = 0; i < statements.size() && exit == Exit.NONE; i++) {
            exit = statements.get(i).run().apply(frame);
          }
          return exit;
        });
  }

  private Statement generateStatement(NestingContext nesting) {
    return switch (nesting.depth() == 0 ? 0 : random.nextInt(9)) {
      case 1, 2, 3 -> generateSelection(nesting.enterConstruct(false, false));
      case 4 -> generateLoop(nesting.enterConstruct(true, true));
      case 5 -> generateSwitch(nesting.enterConstruct(true, false));
      default ->
          random.nextInt(12) == 0 && !functions.isEmpty() ? generateCall() : generateAssignment();
    };
  }

  private Statement generateExit(NestingContext nesting) {
    int kind = random.nextInt(5);
    if (kind < 2 && nesting.mayBreak()) {
      return new Statement("break;\n", _ -> Exit.BREAK);
    }
    return kind < 4 && nesting.mayContinue()
        ? new Statement("continue;\n", _ -> Exit.CONTINUE)
        : generateReturn();
  }

  private Statement generateReturn() {
    return new Statement(
        "return v1 + v2 * 3u;\n",
        frame -> {
          frame.result = frame.locals[1] + frame.locals[2] * 3;
          return Exit.RETURN;
        });
  }

  private Statement generateAssignment() {
    Value value = generateValue();
    int target = random.nextInt(LOCAL_COUNT + 2);
    String name =
        target < LOCAL_COUNT ? "v" + target : target == LOCAL_COUNT ? "global" : "table[v1 % 6u]";
    return new Statement(
        name + " = " + name + " * 5u + " + value.text() + ";\n",
        frame -> {
          int[] storage =
              target < LOCAL_COUNT
                  ? frame.locals
                  : target == LOCAL_COUNT ? frame.global : frame.table;
          int index =
              target < LOCAL_COUNT
                  ? target
                  : target == LOCAL_COUNT
                      ? 0
                      : Integer.remainderUnsigned(frame.locals[1], TABLE_LENGTH);
          storage[index] = storage[index] * 5 + value.evaluator().applyAsInt(frame);
          return Exit.NONE;
        });
  }

  private Statement generateCall() {
    int callee = random.nextInt(functions.size());
    return new Statement(
        "v1 = f" + callee + "(v2, v0);\n",
        frame -> {
          Frame inner = new Frame(frame.global, frame.locals[2], frame.locals[0]);
          Exit _ = functions.get(callee).run().apply(inner);
          frame.locals[2] = inner.locals[0];
          frame.locals[1] = inner.result;
          return Exit.NONE;
        });
  }

  private Statement generateSelection(NestingContext nesting) {
    Condition condition = generateCondition();
    Statement first = generateBlock(nesting);
    Statement second =
        random.nextBoolean() ? generateBlock(nesting) : concatenateStatements(List.of());
    return new Statement(
        "if ("
            + condition.text()
            + ") {\n"
            + first.text()
            + (second.text().isEmpty() ? "" : "} else {\n" + second.text())
            + "}\n",
        frame -> (condition.predicate().test(frame) ? first : second).run().apply(frame));
  }

  private Statement generateLoop(NestingContext nesting) {
    Condition condition = generateCondition();
    Statement body = generateBlock(nesting);
    boolean testsFirst = random.nextBoolean();
    int tripCount = 1 + random.nextInt(3);
    String counter = "i" + counterCount++;
    String text =
        testsFirst
            ? "for (uint # = 0u; # < %du; #++) {\n".formatted(tripCount).replace("#", counter)
                + body.text()
                + "}\n"
            : "uint "
                + counter
                + " = 0u;\ndo {\n"
                + body.text()
                + "} while (++%s < %du && %s);\n".formatted(counter, tripCount, condition.text());
    return new Statement(
        text,
        frame -> {
          Exit exit;
          int iteration = 0;
          do {
            exit = body.run().apply(frame);
          } while (exit != Exit.BREAK
              && exit != Exit.RETURN
              && ++iteration < tripCount
              && (testsFirst || condition.predicate().test(frame)));
          return exit == Exit.RETURN ? exit : Exit.NONE;
        });
  }

  /**
   * Generates a switch in which case n has the labels n and n + 4. The default, if any, replaces
   * one case.
   */
  private Statement generateSwitch(NestingContext nesting) {
    Value selector = generateValue();
    int count = 1 + random.nextInt(4);
    int defaultIndex = random.nextInt(count + 1);
    List<Statement> cases = new ArrayList<>();
    StringBuilder text = new StringBuilder("switch ((" + selector.text() + " >> 1) % 7u) {\n");
    for (int i = 0; i < count; i++) {
      Statement body = generateBlock(nesting);
      cases.add(
          random.nextInt(3) == 0
              ? body
              : concatenateStatements(List.of(body, new Statement("break;\n", _ -> Exit.BREAK))));
      text.append(i == defaultIndex ? "default" : "case %du: case %du".formatted(i, i + 4))
          .append(": {\n")
          .append(cases.get(i).text())
          .append("}\n");
    }
    return new Statement(
        text + "}\n",
        frame -> {
          int caseIndex = (selector.evaluator().applyAsInt(frame) >>> 1) % 7 % 4;
          Exit exit =
              concatenateStatements(
                      cases.subList(caseIndex < count ? caseIndex : defaultIndex, count))
                  .run()
                  .apply(frame);
          return exit == Exit.BREAK ? Exit.NONE : exit;
        });
  }

  private Condition generateCondition() {
    Value value = generateValue();
    int bit = 1 << random.nextInt(4);
    Condition test =
        new Condition(
            "(" + value.text() + " & " + bit + "u) != 0u",
            frame -> (value.evaluator().applyAsInt(frame) & bit) != 0);
    if (random.nextInt(4) > 0) {
      return test;
    }
    Condition other = generateCondition();
    return new Condition(
        "(" + test.text() + " || " + other.text() + ")", test.predicate().or(other.predicate()));
  }

  private Value generateValue() {
    int local = random.nextInt(LOCAL_COUNT);
    int constant = random.nextInt(100);
    return switch (random.nextInt(8)) {
      case 0 -> new Value(constant + "u", _ -> constant);
      case 1 -> new Value("global", frame -> frame.global[0]);
      case 2 ->
          new Value(
              "table[v0 % 6u]",
              frame -> frame.table[Integer.remainderUnsigned(frame.locals[0], TABLE_LENGTH)]);
      default ->
          new Value(
              "(v" + local + " + " + constant + "u)", frame -> frame.locals[local] + constant);
    };
  }
}
