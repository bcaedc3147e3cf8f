package dev.kiln.tools.check;

import dev.kiln.elf.StageState;
import dev.kiln.ir.FloatEncoding;
import dev.kiln.ir.Type;
import dev.kiln.state.PipelineState;
import dev.kiln.tools.exec.BuiltInVariable;
import dev.kiln.tools.exec.VaryingComponent;
import dev.kiln.tools.exec.Varyings;
import dev.kiln.tools.interpreter.ErrorBound;
import dev.kiln.tools.interpreter.ShaderInfoSnapshot;
import dev.kiln.tools.interpreter.ShadowMemory;
import dev.kiln.tools.interpreter.UndefinedValueTracker;
import java.nio.ByteBuffer;
import java.util.Locale;
import java.util.Optional;

/** Finds the first result of a tested shader that is outside the interpreter's error bounds. */
record ResultComparator(
    ShaderInfoSnapshot shader, PipelineState state, UndefinedValueTracker tracker) {
  private static final int STENCIL_BITS = 0xff;
  private static final int SHADING_RATE_BITS = 0xf;

  Optional<String> findMismatch(InvocationOutput reference, InvocationOutput tested) {
    if (tracker.isIndeterminate(reference.result())) {
      return Optional.empty();
    }
    if (!reference.structure().equals(tested.structure())) {
      return Optional.of(
          reference.name() + ": expected " + reference.structure() + ", got " + tested.structure());
    }
    for (int i = 0; i < reference.values().size(); i++) {
      Varyings expected = reference.values().get(i);
      Varyings actual = tested.values().get(i);
      for (VaryingComponent varying : expected.values()) {
        long mask = Integer.toUnsignedLong(getSignificantBits(varying));
        long errorBound = tracker.getOutputErrorBound(expected, varying);
        String location =
            reference.name()
                + (reference.values().size() > 1 ? " vertex " + i : "")
                + ", "
                + varying;
        if (mask != 0 && errorBound != ErrorBound.UNKNOWN && !actual.contains(varying)) {
          return Optional.of(location + " is not written");
        }
        if (!ErrorBound.isWithinBound(
            Type.B32, expected.get(varying) & mask, errorBound, actual.get(varying) & mask)) {
          return Optional.of(
              describeMismatch(
                  location,
                  Type.B32,
                  expected.get(varying) & mask,
                  errorBound,
                  actual.get(varying) & mask));
        }
      }
    }
    return Optional.empty();
  }

  Optional<String> findMismatch(String name, ByteBuffer reference, ByteBuffer tested) {
    ShadowMemory memory = tracker.findShadowMemory(reference);
    int end = reference.limit();
    for (int position = 0; position < end; ) {
      int matchingByteCount =
          reference
              .slice(position, end - position)
              .mismatch(tested.slice(position, end - position));
      if (matchingByteCount < 0) {
        break;
      }
      ShadowMemory.Cell cell =
          memory == null
              ? new ShadowMemory.Cell(position + matchingByteCount, 1, ErrorBound.EXACT)
              : memory.findCell(position + matchingByteCount);
      boolean exact = cell.errorBound() == ErrorBound.EXACT;
      // An exact byte is reported as the dword that contains it.
      int offset =
          exact ? Math.min(cell.offset() & -Integer.BYTES, end - Integer.BYTES) : cell.offset();
      int size = exact ? Integer.BYTES : cell.size();
      int type = Type.ofBits(size * Byte.SIZE);
      long expected = ShadowMemory.readBits(reference, offset, size);
      long actual = ShadowMemory.readBits(tested, offset, size);
      if (!ErrorBound.isWithinBound(type, expected, cell.errorBound(), actual)) {
        return Optional.of(
            describeMismatch(name + ", byte " + offset, type, expected, cell.errorBound(), actual));
      }
      position = offset + size;
    }
    return Optional.empty();
  }

  /** Returns the mask of output bits that the fixed-function units read in this pipeline. */
  int getSignificantBits(VaryingComponent varying) {
    boolean fragment = shader.stage == StageState.Kind.FRAGMENT;
    return switch (varying) {
      case VaryingComponent.Generic(int location, int _) ->
          fragment && (state.colorLocationMask() >> location & 1) == 0 ? 0 : -1;
      case VaryingComponent.SecondSource _ -> -(state.colorLocationMask() & 1);
      case VaryingComponent.BuiltIn(BuiltInVariable builtIn, int _) ->
          switch (builtIn) {
            case PRIMITIVE_SHADING_RATE -> state.variableShadingRate() ? SHADING_RATE_BITS : 0;
            case SAMPLE_MASK -> (1 << state.samples()) - 1;
            case FRAG_STENCIL -> shader.usesEarlyFragmentTests ? 0 : STENCIL_BITS;
            case FRAG_DEPTH -> shader.usesEarlyFragmentTests ? 0 : -1;
            default -> -1;
          };
    };
  }

  private static String describeMismatch(
      String location, int type, long expected, long errorBound, long actual) {
    double error = ErrorBound.toAbsoluteError(errorBound);
    String tolerance =
        error > 0 && Double.isFinite(error)
            ? String.format(Locale.ROOT, " within %.2g", error)
            : "";
    return location
        + ": expected "
        + formatValue(type, expected)
        + tolerance
        + ", got "
        + formatValue(type, actual);
  }

  private static String formatValue(int type, long bits) {
    double floatValue = FloatEncoding.decode(type, bits);
    return "0x"
        + Long.toHexString(bits)
        + " ("
        + (type == Type.B64 ? Double.toString(floatValue) : Float.toString((float) floatValue))
        + ")";
  }
}
