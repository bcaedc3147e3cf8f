package dev.kiln.ir;

/** A front end's description of the interface of the entry point that it translated last. */
public interface InterfaceReflection {
  /** Replaces the contents of {@code inputs} and {@code outputs}. */
  void describeInterface(InterfaceDeclarations inputs, InterfaceDeclarations outputs);

  /** Returns the name, for a message, of a variable or member of {@link InterfaceDeclarations}. */
  String formatVariable(int variable, int member);
}
