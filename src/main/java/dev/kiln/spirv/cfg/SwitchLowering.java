package dev.kiln.spirv.cfg;

import static dev.kiln.ir.Ir.NONE;

import dev.kiln.ir.Op;
import dev.kiln.ir.Type;
import dev.kiln.ir.build.SsaBuilder;
import dev.kiln.memory.ColumnArena;
import dev.kiln.memory.IntColumn;
import dev.kiln.spirv.core.InstructionTranslator;
import dev.kiln.spirv.core.TranslationContext;
import dev.kiln.spirv.reader.InstructionCursor;

/**
 * Lowers OpSwitch to one IF for each case. A case without fall-through leaves its ELSE open for the
 * remaining cases, so that the default needs no comparison. A case that falls through sets a flag
 * of the next case.
 */
final class SwitchLowering extends InstructionTranslator {
  /**
   * The maximum number of cases in an else-if chain. A longer chain would merge its variables once
   * for each enclosing case.
   */
  private static final int MAX_CHAIN_LENGTH = 64;

  private static final int DEFAULT = 1;
  private static final int END = -1;

  // The fields of a case.
  private static final int LABEL = 0;
  private static final int FIRST_LITERAL = 1;
  private static final int FALLTHROUGH_FLAG = 2;
  private static final int STATE = 3;
  private static final int CASE_FIELD_COUNT = 4;

  // The states of a case. After a case is EXCLUDED, no lane whose selector matches it is active.
  private static final int PENDING = 0;
  private static final int BEGUN = 1;
  private static final int EXCLUDED = 2;
  private static final int MOVED = 3;

  private final ConstructStack constructs;
  private final ReachableBlockIterator blockIterator;
  private final SsaBuilder variables;
  private final InstructionCursor switchCursor;
  private final IntColumn cases;
  // Pairs of a literal's operand index and the entry of the next literal of the same case.
  private final IntColumn literals;
  private final IntColumn casesByLabel;

  SwitchLowering(
      ColumnArena arena,
      TranslationContext context,
      ConstructStack constructs,
      ReachableBlockIterator blockIterator) {
    super(context);
    this.constructs = constructs;
    this.blockIterator = blockIterator;
    variables = context.variables;
    switchCursor = module.createCursor();
    cases = arena.newIntColumn();
    literals = arena.newIntColumn();
    casesByLabel = arena.newIntColumn();
  }

  void reset() {
    cases.clear();
    literals.clear();
    casesByLabel.resize(module.idBound());
  }

  /** Begins the OpSwitch at the cursor. */
  void beginSwitch(int merge) {
    int selector = getIntegerOperand(0);
    Construct construct = constructs.push(Construct.Kind.SWITCH, merge);
    construct.switchOffset = cursor.offset();
    construct.selector = selector;
    construct.firstCase = cases.size();
    construct.nextCase = cases.size();
    construct.firstLiteral = literals.size();
    construct.openElseCount = 0;
    int stride = getLiteralWordCount(construct) + 1;
    require(
        cursor.operandCount() >= 2 && (cursor.operandCount() - 2) % stride == 0,
        "the operand count %s does not match a selector, a default and cases of %s words each",
        cursor.operandCount(),
        stride);
    // All targets are registered first, so that the traversal from the default stops at the other
    // cases.
    for (int i = DEFAULT; cursor.hasOperand(i); i += stride) {
      registerCaseLabel(construct, cursor.id(i));
    }
    int afterDefault = findFallthroughTarget(construct, cursor.id(DEFAULT));
    for (int i = DEFAULT + stride; cursor.hasOperand(i); i += stride) {
      if (cursor.id(i) == afterDefault) {
        moveCaseToEnd(construct, cursor.id(DEFAULT));
      }
      if (cursor.id(i) != merge) {
        int entry = moveCaseToEnd(construct, cursor.id(i));
        literals.add(i - stride + 1);
        literals.add(cases.get(entry + FIRST_LITERAL));
        cases.set(entry + FIRST_LITERAL, literals.size() - 2);
      }
    }
    if (cursor.id(DEFAULT) != merge) {
      getOrAddCase(construct, cursor.id(DEFAULT));
    }
    construct.isElseIfChain =
        cursor.id(DEFAULT) != merge
            && cases.size() - construct.firstCase <= MAX_CHAIN_LENGTH * CASE_FIELD_COUNT;
  }

  /** Opens the next case that any lane may enter and returns its label, or 0 after the last. */
  int beginCase(Construct construct) {
    switchCursor.moveTo(construct.switchOffset);
    while (construct.nextCase < cases.size()) {
      int entry = construct.nextCase;
      construct.nextCase += CASE_FIELD_COUNT;
      if (cases.get(entry + STATE) == MOVED) {
        continue;
      }
      int condition = emitCaseCondition(construct, entry);
      cases.set(entry + STATE, BEGUN);
      construct.hasRegion = !isConstant(condition);
      if (construct.hasRegion || builder.ir().constantBits(condition) != 0) {
        if (construct.hasRegion) {
          context.scopes.beginIf(condition);
        }
        construct.fallsThrough = false;
        constructs.declareSkipFlag();
        constructs.clearSkipFlags(construct);
        return cases.get(entry + LABEL);
      }
    }
    return 0;
  }

  void endCase(Construct construct) {
    variables.killVariable(construct.skipFlag);
    constructs.closeGuards();
    if (!construct.hasRegion) {
      return;
    }
    boolean isUnreachable = !variables.isReachable();
    boolean continuesChain = construct.isElseIfChain && !construct.fallsThrough && !isUnreachable;
    if (continuesChain || isUnreachable) {
      cases.set(construct.nextCase - CASE_FIELD_COUNT + STATE, EXCLUDED);
    }
    if (continuesChain) {
      context.scopes.beginElse();
      construct.openElseCount++;
    } else {
      context.scopes.endIf();
    }
  }

  void endSwitch(Construct construct) {
    construct.guardCount = construct.openElseCount;
    constructs.closeGuards();
    cases.resize(construct.firstCase);
    literals.resize(construct.firstLiteral);
  }

  /** Makes the active lanes fall through into the case of {@code label}. */
  void translateFallthrough(Construct construct, int label) {
    int entry = casesByLabel.get(label);
    requireId(
        cases.get(entry + STATE) == PENDING,
        label,
        "case %s is a fall-through target but does not follow its predecessor");
    variables.writeVariable(cases.get(entry + FALLTHROUGH_FLAG), builder.getBool(true));
    construct.fallsThrough = true;
  }

  /**
   * Registers {@code label} as an exit of the switch. A label that is already an exit of an outer
   * construct keeps its owner and is a case without blocks.
   */
  private void registerCaseLabel(Construct construct, int label) {
    construct.isMergeReached |= label == construct.merge;
    if (constructs.findOwner(label) == null) {
      constructs.registerExit(label);
      casesByLabel.set(label, END);
    }
  }

  /** Returns the label of the case that the default at {@code label} falls through to, or 0. */
  private int findFallthroughTarget(Construct construct, int label) {
    if (label == construct.merge
        || constructs.findOwner(label) != construct
        || !cursor.hasOperand(DEFAULT + 1)) {
      return 0;
    }
    blockIterator.startAt(label);
    for (int next = blockIterator.next(); next != 0; next = blockIterator.next()) {
      if (next != construct.merge && constructs.findOwner(next) == construct) {
        return next;
      }
    }
    return 0;
  }

  /**
   * Makes the case of {@code label} the last and returns its entry. A case that is listed twice
   * takes its last position, because an earlier case may fall through to it.
   */
  private int moveCaseToEnd(Construct construct, int label) {
    int entry = getOrAddCase(construct, label);
    int last = cases.size();
    if (entry + CASE_FIELD_COUNT == last) {
      return entry;
    }
    for (int field = 0; field < CASE_FIELD_COUNT; field++) {
      cases.add(cases.get(entry + field));
    }
    cases.set(entry + STATE, MOVED);
    casesByLabel.set(label, last);
    return last;
  }

  private int getOrAddCase(Construct construct, int label) {
    boolean isOwn = constructs.findOwner(label) == construct;
    if (isOwn && casesByLabel.get(label) != END) {
      return casesByLabel.get(label);
    }
    int flag = variables.declareVariable(Type.BOOL);
    variables.writeVariable(flag, builder.getBool(false));
    int entry = cases.add(label);
    cases.add(END);
    cases.add(flag);
    cases.add(PENDING);
    if (isOwn) {
      casesByLabel.set(label, entry);
    }
    return entry;
  }

  private int emitCaseCondition(Construct construct, int entry) {
    int flag = cases.get(entry + FALLTHROUGH_FLAG);
    int condition = variables.readVariable(flag);
    variables.killVariable(flag);
    if (cases.get(entry + LABEL) == switchCursor.id(DEFAULT)) {
      return constructs.emitOr(condition, emitDefaultCondition(construct));
    }
    for (int literalEntry = cases.get(entry + FIRST_LITERAL);
        literalEntry != END;
        literalEntry = literals.get(literalEntry + 1)) {
      condition =
          constructs.emitOr(
              condition, emitLiteralComparison(construct, literals.get(literalEntry)));
    }
    return condition;
  }

  private int emitDefaultCondition(Construct construct) {
    int wordCount = getLiteralWordCount(construct);
    int other = NONE;
    context.stepLimit.addSteps(switchCursor.operandCount());
    for (int i = DEFAULT + 1; switchCursor.hasOperand(i); i += wordCount + 1) {
      int label = switchCursor.id(i + wordCount);
      if (label != switchCursor.id(DEFAULT) && !isExcluded(construct, label)) {
        other =
            other == NONE
                ? emitLiteralComparison(construct, i)
                : constructs.emitOr(other, emitLiteralComparison(construct, i));
      }
    }
    return other == NONE ? builder.getBool(true) : builder.emit(Op.NOT, other);
  }

  private boolean isExcluded(Construct construct, int label) {
    return label != construct.merge
        && constructs.findOwner(label) == construct
        && cases.get(casesByLabel.get(label) + STATE) == EXCLUDED;
  }

  private int emitLiteralComparison(Construct construct, int operand) {
    int literal =
        builder.getConstant(
            getIrType(construct.selector),
            switchCursor.readWideLiteral(operand, getLiteralWordCount(construct)));
    return builder.emit(Op.IEQ, construct.selector, literal);
  }

  private int getLiteralWordCount(Construct construct) {
    return getIrType(construct.selector) == Type.B64 ? 2 : 1;
  }
}
