package dev.kiln.spirv.grammar;

/** A class of opcodes that have the same leading words and the same translator. */
public enum OpcodeClass {
  IGNORED(Format.NO_RESULT),
  HEADER(Format.NO_RESULT),
  NAME(Format.UNTYPED_RESULT),
  LINE(Format.NO_RESULT),
  TYPE(Format.UNTYPED_RESULT),
  FORWARD_POINTER(Format.NO_RESULT),
  CONSTANT(Format.TYPED_RESULT),
  FUNCTION(Format.TYPED_RESULT),
  LABEL(Format.UNTYPED_RESULT),
  PHI(Format.TYPED_RESULT),
  STRUCTURE(Format.NO_RESULT),
  TERMINATOR(Format.NO_RESULT),
  CALL(Format.TYPED_RESULT),
  EXTENDED(Format.TYPED_RESULT),
  VARIABLE(Format.TYPED_RESULT),
  LOAD(Format.TYPED_RESULT),
  STORE(Format.NO_RESULT),
  SIZED_COPY(Format.NO_RESULT),
  ACCESS_CHAIN(Format.TYPED_RESULT),
  POINTER(Format.TYPED_RESULT),
  COMPOSITE(Format.TYPED_RESULT),
  FLOAT(Format.TYPED_RESULT),
  DERIVATIVE(Format.TYPED_RESULT),
  PRODUCT(Format.TYPED_RESULT),
  INTEGER(Format.TYPED_RESULT),
  EXTENDED_INTEGER(Format.TYPED_RESULT),
  SHIFT(Format.TYPED_RESULT),
  BIT_FIELD(Format.TYPED_RESULT),
  BIT_COUNT(Format.TYPED_RESULT),
  INTEGER_DOT(Format.TYPED_RESULT),
  INTEGER_FUNCTION(Format.TYPED_RESULT),
  LOGICAL(Format.TYPED_RESULT),
  ANY_OR_ALL(Format.TYPED_RESULT),
  INTEGER_COMPARISON(Format.TYPED_RESULT),
  FLOAT_COMPARISON(Format.TYPED_RESULT),
  CONVERSION(Format.TYPED_RESULT),
  CAST(Format.TYPED_RESULT),
  IMAGE(Format.TYPED_RESULT),
  IMAGE_WRITE(Format.NO_RESULT),
  SAMPLE(Format.TYPED_RESULT),
  ATOMIC(Format.TYPED_RESULT),
  ATOMIC_STORE(Format.NO_RESULT),
  BARRIER(Format.NO_RESULT),
  STAGE_EFFECT(Format.NO_RESULT),
  STAGE_QUERY(Format.TYPED_RESULT),
  RAY_QUERY_EFFECT(Format.NO_RESULT),
  RAY_QUERY(Format.TYPED_RESULT),
  VOTE(Format.TYPED_RESULT),
  BALLOT(Format.TYPED_RESULT),
  SHUFFLE(Format.TYPED_RESULT),
  REDUCTION(Format.TYPED_RESULT),
  COOPERATIVE_LOAD(Format.TYPED_RESULT),
  COOPERATIVE_STORE(Format.NO_RESULT),
  COOPERATIVE_PRODUCT(Format.TYPED_RESULT),
  COOPERATIVE_LENGTH(Format.TYPED_RESULT);

  /**
   * The number of words before the operands: the opcode word, and the result type and result id if
   * present.
   */
  public static final class Format {
    public static final int NO_RESULT = 1;
    static final int UNTYPED_RESULT = 2;
    public static final int TYPED_RESULT = 3;

    private Format() {}
  }

  public final int leadingWordCount;

  OpcodeClass(int leadingWordCount) {
    this.leadingWordCount = leadingWordCount;
  }
}
