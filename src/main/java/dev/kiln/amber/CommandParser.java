package dev.kiln.amber;

import dev.kiln.tools.exec.DispatchSize;
import dev.kiln.tools.exec.graphics.Draw;
import dev.kiln.tools.exec.graphics.Topology;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/** Parses the executable commands of AmberScript into steps. */
final class CommandParser {
  private static final int MAX_UNORM8 = 255;
  private static final int MAX_CELLS = 1 << 10;

  private final Tokenizer tokens;
  private final Script script;
  private final SymbolTable<Buffer> buffers;
  private final SymbolTable<ScriptPipeline> pipelines;

  CommandParser(
      Tokenizer tokens,
      Script script,
      SymbolTable<Buffer> buffers,
      SymbolTable<ScriptPipeline> pipelines) {
    this.tokens = tokens;
    this.script = script;
    this.buffers = buffers;
    this.pipelines = pipelines;
  }

  Script.Step parseStep(String keyword) {
    int line = tokens.line();
    Runnable action =
        switch (keyword) {
          case "RUN" -> parseRun();
          case "EXPECT" -> parseExpect(buffers.parseReference(tokens));
          case "COPY" -> parseCopy(buffers.parseReference(tokens));
          case "WRITE_ADDRESS" -> parseWriteAddress(buffers.parseReference(tokens));
          case "REPEAT" -> parseRepeat(tokens.parseCount("an iteration count"));
          case "CLEAR" -> pipelines.parseReference(tokens)::clearAttachments;
          case "CLEAR_COLOR", "CLEAR_DEPTH", "CLEAR_STENCIL" ->
              parseClearValue(keyword, pipelines.parseReference(tokens));
          default -> throw new ScriptException("unknown command '" + keyword + "'");
        };
    return new Script.Step(line, action);
  }

  private Runnable parseClearValue(String keyword, ScriptPipeline pipeline) {
    if (keyword.equals("CLEAR_COLOR")) {
      float[] color = parseColor(4);
      return () -> pipeline.clearColor = color;
    }
    if (keyword.equals("CLEAR_DEPTH")) {
      float depth = tokens.parseFloat();
      return () -> pipeline.clearDepth = depth;
    }
    int stencil = tokens.parseInteger("a stencil value", 0, MAX_UNORM8);
    return () -> pipeline.clearStencil = stencil;
  }

  private Runnable parseRepeat(int iterationCount) {
    List<Script.Step> body = new ArrayList<>();
    while (tokens.continueBlock()) {
      if (tokens.peek().equals("REPEAT")) {
        throw new ScriptException("REPEAT blocks cannot be nested");
      }
      body.add(parseStep(tokens.next("a command")));
      tokens.endStatement();
    }
    return () -> IntStream.range(0, iterationCount).forEach(_ -> script.runSteps(body));
  }

  private Runnable parseCopy(Buffer source) {
    tokens.expect("TO");
    Buffer destination = buffers.parseReference(tokens);
    if (destination.elementCount() == 0) {
      destination.width = source.width;
      destination.height = source.height;
      destination.reserveElements(source.elementCount());
    }
    return () -> {
      if (source.getData().limit() != destination.getData().limit()) {
        throw new ScriptException(
            "cannot copy %s of %d bytes to %s of %d bytes"
                .formatted(
                    source.name,
                    source.getData().limit(),
                    destination.name,
                    destination.getData().limit()));
      }
      destination.getData().put(0, source.getData(), 0, source.getData().limit());
    };
  }

  private Runnable parseWriteAddress(Buffer destination) {
    int index = tokens.parseCountAfter("IDX");
    int offset = tokens.parseCountAfter("OFFSET");
    return () ->
        destination
            .sliceRange(index, Long.BYTES)
            .putLong(0, script.optionsFactory.getMappedAddress() + offset);
  }

  private Runnable parseRun() {
    tokens.accept("TIMED_EXECUTION");
    ScriptPipeline pipeline = pipelines.parseReference(tokens);
    if (tokens.isAtLiteral()) {
      DispatchSize dispatchSize = DrawCommands.parseDispatchSize(tokens);
      return () -> pipeline.dispatch(dispatchSize);
    }
    Supplier<Draw> draw;
    if (tokens.accept("DRAW_RECT")) {
      DrawCommands.Rectangle area = parseArea(pipeline);
      draw = () -> DrawCommands.createRectangleDraw(area, Topology.TRIANGLE_STRIP);
    } else if (tokens.accept("DRAW_GRID")) {
      DrawCommands.Rectangle area = parseArea(pipeline);
      tokens.expect("CELLS");
      int columnCount = tokens.parseInteger("a number of columns", 1, MAX_CELLS);
      int rowCount = tokens.parseInteger("a number of rows", 1, MAX_CELLS);
      draw = () -> DrawCommands.createGridDraw(area, columnCount, rowCount);
    } else if (tokens.accept("DRAW_ARRAY")) {
      draw = parseDrawArray(pipeline);
    } else {
      throw tokens.createSyntaxError("workgroup counts, DRAW_RECT, DRAW_GRID or DRAW_ARRAY");
    }
    return () -> pipeline.draw(draw.get());
  }

  private DrawCommands.Rectangle parseArea(ScriptPipeline pipeline) {
    tokens.expect("POS");
    return DrawCommands.Rectangle.parseRectangle(tokens, () -> tokens.expect("SIZE"))
        .toNormalized(pipeline);
  }

  private Supplier<Draw> parseDrawArray(ScriptPipeline pipeline) {
    tokens.expect("AS");
    Topology topology = DrawCommands.parseTopology(tokens);
    Map<String, Integer> options = new HashMap<>();
    while (Set.of("INDEXED", "START_IDX", "COUNT", "START_INSTANCE", "INSTANCE_COUNT")
        .contains(tokens.peek())) {
      String option = tokens.next("an option");
      options.put(
          option, option.equals("INDEXED") ? 1 : tokens.parseCount("a number after " + option));
    }
    int first = options.getOrDefault("START_IDX", 0);
    int count = options.getOrDefault("COUNT", DrawCommands.ALL_REMAINING);
    return () -> {
      Draw draw =
          options.containsKey("INDEXED")
              ? DrawCommands.createIndexedDraw(pipeline, topology, first, count)
              : DrawCommands.createArrayDraw(pipeline, topology, first, count);
      return draw.withInstances(
          options.getOrDefault("START_INSTANCE", 0), options.getOrDefault("INSTANCE_COUNT", 1));
    };
  }

  private Runnable parseExpect(Buffer buffer) {
    if (!tokens.peek().equals("IDX")) {
      return parseBufferComparison(buffer);
    }
    int x = tokens.parseCountAfter("IDX");
    if (tokens.isAtLiteral()) {
      var area =
          new Expectations.Area(
              x,
              tokens.parseCount("a row"),
              tokens.parseCountAfter("SIZE"),
              tokens.parseCount("a height"));
      boolean withAlpha = tokens.accept("EQ_RGBA");
      if (!withAlpha) {
        tokens.expect("EQ_RGB");
      }
      float[] color = parseColor(withAlpha ? 4 : 3);
      List<Tolerance> tolerances =
          tokens.accept("TOLERANCE")
              ? Tolerance.parseTolerances(tokens)
              : Expectations.COLOR_TOLERANCE;
      return () -> Expectations.expectColors(buffer, area, color, tolerances);
    }
    List<Tolerance> tolerances =
        tokens.accept("TOLERANCE") ? Tolerance.parseTolerances(tokens) : List.of(Tolerance.NONE);
    ComparisonOperator operator = tokens.parseEnum(ComparisonOperator.class);
    List<Literal> values = tokens.parseLiterals();
    return () -> Expectations.expectValues(buffer, buffer.type, x, operator, values, tolerances);
  }

  private Runnable parseBufferComparison(Buffer buffer) {
    if (tokens.accept("EQ_BUFFER")) {
      Buffer expected = buffers.parseReference(tokens);
      return () -> Expectations.expectEqualBuffers(buffer, expected);
    }
    boolean usesRmse = tokens.accept("RMSE_BUFFER");
    if (!usesRmse && !tokens.accept("EQ_HISTOGRAM_EMD_BUFFER")) {
      throw tokens.createSyntaxError("IDX, EQ_BUFFER, RMSE_BUFFER or EQ_HISTOGRAM_EMD_BUFFER");
    }
    Buffer expected = buffers.parseReference(tokens);
    tokens.expect("TOLERANCE");
    double tolerance = tokens.parseFloat();
    return usesRmse
        ? () -> Expectations.expectRmseWithin(buffer, expected, tolerance)
        : () -> Expectations.expectHistogramDistanceWithin(buffer, expected, tolerance);
  }

  private float[] parseColor(int componentCount) {
    float[] color = new float[componentCount];
    for (int i = 0; i < componentCount; i++) {
      color[i] = tokens.parseInteger("a color component", 0, MAX_UNORM8) / (float) MAX_UNORM8;
    }
    return color;
  }
}
