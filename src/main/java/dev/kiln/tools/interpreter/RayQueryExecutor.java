package dev.kiln.tools.interpreter;

import dev.kiln.ir.Op;
import dev.kiln.ir.RayQueryField;
import dev.kiln.ir.RayQueryOperands;
import dev.kiln.ir.Type;
import dev.kiln.tools.exec.Descriptor;
import dev.kiln.tools.exec.scene.Scene;
import dev.kiln.tools.exec.scene.Vector3;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/**
 * Executes ray query instructions. A state value has no content here, and is only defined or
 * undefined: the queries are objects that the instructions modify.
 */
final class RayQueryExecutor {
  private static final Scene EMPTY_SCENE = new Scene(List.of());

  private record Key(int variable, long element, int lane) {}

  private final Subgroup subgroup;
  private final Map<Key, RayQuery> queries = new HashMap<>();

  RayQueryExecutor(Subgroup subgroup) {
    this.subgroup = subgroup;
  }

  void loadSceneAddress(InstructionSnapshot inst, int lane) {
    Descriptor descriptor =
        subgroup.group.descriptors.findDescriptor(subgroup.readOperand(inst, 0, lane));
    subgroup.setResult(
        inst,
        0,
        lane,
        descriptor == null
            ? LaneValue.UNKNOWN
            : new LaneValue(descriptor.sceneAddress(), ErrorBound.EXACT));
  }

  void executeInstruction(InstructionSnapshot inst, int lane) {
    LaneValue element = subgroup.readOperand(inst, RayQueryOperands.ELEMENT, lane);
    var key = new Key(inst.immediate(0), element.bits(), lane);
    if (!element.isExact()) {
      subgroup.tracker.reportUndefinedBehavior("the index of a ray query is undefined");
    }
    if (inst.op() == Op.RAY_QUERY_INITIALIZE) {
      initializeQuery(inst, key);
    } else if (!subgroup.readOperand(inst, RayQueryOperands.STATE, lane).isExact()) {
      queries.remove(key);
    }
    RayQuery query = queries.get(key);
    LaneValue result = query == null ? LaneValue.UNKNOWN : applyInstruction(inst, lane, query);
    subgroup.setResult(inst, 0, lane, result.withDefinedness(query != null && query.isDefined()));
    if (query == null) {
      subgroup.tracker.recordPossibleFault();
    }
  }

  private LaneValue applyInstruction(InstructionSnapshot inst, int lane, RayQuery query) {
    switch (inst.op()) {
      case RAY_QUERY_PROCEED -> query.proceed();
      case RAY_QUERY_TERMINATE -> query.terminate();
      case RAY_QUERY_COMMIT ->
          query.commit(
              inst.hasOperand(RayQueryOperands.DISTANCE)
                  ? subgroup.readOperand(inst, RayQueryOperands.DISTANCE, lane)
                  : null);
      case RAY_QUERY_GET -> {
        int field = inst.immediate(1);
        return query.readField(
            RayQueryField.decodeField(field),
            RayQueryField.isCommitted(field),
            RayQueryField.decodeComponent(field));
      }
      default -> {}
    }
    return LaneValue.ZERO;
  }

  private void initializeQuery(InstructionSnapshot inst, Key key) {
    List<LaneValue> operands =
        IntStream.range(0, inst.operandCount())
            .mapToObj(i -> subgroup.readOperand(inst, i, key.lane()))
            .toList();
    LaneValue address = operands.get(RayQueryOperands.SCENE);
    LaneValue flags = operands.get(RayQueryOperands.FLAGS);
    LaneValue cullMask = operands.get(RayQueryOperands.CULL_MASK);
    Scene scene =
        address.bits() == 0 ? EMPTY_SCENE : subgroup.group.descriptors.findScene(address.bits());
    if (scene == null || !address.isExact() || !flags.isExact() || !cullMask.isExact()) {
      queries.remove(key);
      return;
    }
    List<LaneValue> origin = operands.subList(RayQueryOperands.ORIGIN, RayQueryOperands.DIRECTION);
    List<LaneValue> direction =
        operands.subList(RayQueryOperands.DIRECTION, RayQueryOperands.MIN_DISTANCE);
    queries.put(
        key,
        new RayQuery(
            scene,
            flags.asInt(),
            (int) (cullMask.bits() & Type.bitMask(Type.B8)),
            new InexactRay(
                toVector(origin),
                computeError(origin),
                toVector(direction),
                computeError(direction)),
            operands.get(RayQueryOperands.MIN_DISTANCE),
            operands.get(RayQueryOperands.MAX_DISTANCE)));
  }

  private static Vector3 toVector(List<LaneValue> coordinates) {
    return Vector3.of(axis -> coordinates.get(axis).asFloat());
  }

  private static double computeError(List<LaneValue> coordinates) {
    return Vector3.of(axis -> coordinates.get(axis).getAbsoluteError()).length();
  }
}
