package dev.kiln.tools.exec;

/** One 32-bit component of a stage interface. */
public sealed interface VaryingComponent {
  /**
   * A {@code component} of 4 or more continues in the following locations, as in 64-bit vectors.
   */
  static VaryingComponent ofLocation(int location, int component) {
    return new Generic(location + component / 4, component % 4);
  }

  static VaryingComponent of(BuiltInVariable builtIn, int index) {
    return new BuiltIn(builtIn, index);
  }

  static VaryingComponent of(BuiltInVariable builtIn) {
    return of(builtIn, 0);
  }

  /** A component of a variable with a location. */
  record Generic(int location, int component) implements VaryingComponent {
    @Override
    public String toString() {
      return "location " + location + "." + "xyzw".charAt(component);
    }
  }

  /** A component of a built-in variable. */
  record BuiltIn(BuiltInVariable builtIn, int index) implements VaryingComponent {
    @Override
    public String toString() {
      return builtIn.componentCount() == 1 ? builtIn.name() : builtIn + "[" + index + "]";
    }
  }

  /** A component of the second source color of dual-source blending. */
  record SecondSource(int component) implements VaryingComponent {}
}
