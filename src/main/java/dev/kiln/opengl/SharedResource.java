package dev.kiln.opengl;

import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/** The declarations of one uniform or block in the stages of a program. */
record SharedResource(List<Declaration> declarations) {
  /** A variable of one stage. */
  record Declaration(ModuleEditor module, GlobalVariable variable, boolean isUsed) {
    int getValue(int decoration) {
      return module.annotations().getValue(variable.id(), decoration);
    }

    void setDecoration(int decoration, int value) {
      module.annotations().setDecoration(variable.id(), decoration, value);
    }
  }

  /** Groups the variables of {@code storageClasses} for which {@code keyFunction} is equal. */
  static Collection<SharedResource> groupVariables(
      Map<ModuleEditor, VariableUses> modules,
      Function<Declaration, Object> keyFunction,
      int... storageClasses) {
    Map<Object, SharedResource> groups = new LinkedHashMap<>();
    modules.forEach((module, uses) -> {
      for (int storageClass : storageClasses) {
        for (GlobalVariable variable : module.listVariables(storageClass)) {
          Declaration declaration = new Declaration(module, variable, uses.isUsed(variable));
          groups
              .computeIfAbsent(
                  keyFunction.apply(declaration), _ -> new SharedResource(new ArrayList<>()))
              .declarations
              .add(declaration);
        }
      }
    });
    return groups.values();
  }

  String name() {
    return declarations.getFirst().variable.name();
  }

  /** The type of the first declaration. */
  GlslType type() {
    return declarations.getFirst().variable.type();
  }

  boolean isUsed() {
    return declarations.stream().anyMatch(Declaration::isUsed);
  }

  /** Returns the operand of a decoration that any stage may give, or {@link Annotations#ABSENT}. */
  int getValue(int decoration) {
    return declarations.stream().mapToInt(d -> d.getValue(decoration)).max().orElseThrow();
  }

  /** Removes the variables that their stages do not use, and returns the other declarations. */
  List<Declaration> removeUnusedVariables() {
    declarations.stream().filter(d -> !d.isUsed).forEach(d -> d.module.removeVariable(d.variable));
    return declarations.stream().filter(Declaration::isUsed).toList();
  }
}
