package dev.kiln.pass;

import dev.kiln.ir.PassObserver;
import dev.kiln.ir.build.Pass;
import dev.kiln.ir.build.Shader;
import dev.kiln.memory.ColumnArena;
import dev.kiln.pass.lower.Lower64BitPhis;
import dev.kiln.pass.lower.LowerComputeIds;
import dev.kiln.pass.lower.LowerGeometry;
import dev.kiln.pass.opt.Canonicalize;
import dev.kiln.pass.opt.CodeMotion;
import dev.kiln.pass.opt.CommonLoadHoisting;
import dev.kiln.pass.opt.ConstantTableToBitmask;
import dev.kiln.pass.opt.DeadCodeElimination;
import dev.kiln.pass.opt.IfConversion;
import dev.kiln.pass.opt.LateAlgebraic;
import dev.kiln.pass.opt.LoadStoreVectorizer;
import dev.kiln.pass.opt.LoopExitThreading;
import dev.kiln.pass.opt.LoopGuardElimination;
import dev.kiln.pass.opt.LoopUnroll;
import dev.kiln.pass.opt.MatrixChainReassociation;
import dev.kiln.pass.opt.PromoteArraysToSsa;
import dev.kiln.pass.opt.PromoteConstantArrays;
import dev.kiln.pass.opt.StoreToLoadForwarding;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Runs the target-independent passes in the order in which the constructor adds them. One instance
 * is reused for every shader. No pass is iterated to a fixed point, and a pass that changes nothing
 * costs at most one scan.
 */
public final class Optimizer {
  /** A pass in a sequence, and the pass to repeat if it was applicable. */
  private record Step(Pass pass, @Nullable Pass followUp) {}

  private final List<Step> earlySteps = new ArrayList<>();
  private final List<Step> lateSteps = new ArrayList<>();
  private final Map<String, Pass> passesByName = new LinkedHashMap<>();
  private final Pass codeMotion;
  private final Pass deadCodeElimination;
  private Set<String> disabledPasses = Set.of();
  private PassObserver observer = PassObserver.NONE;
  private PassObserver inapplicablePassObserver = PassObserver.NONE;

  public Optimizer(ColumnArena arena, Shader shader) {
    Pass ifConversion = new IfConversion(arena, shader);
    Pass lower64BitPhis = new Lower64BitPhis(arena, shader);
    codeMotion = new CodeMotion(arena, shader);
    deadCodeElimination = new DeadCodeElimination(arena, shader);

    addEarlyPass(new MatrixChainReassociation(arena, shader));
    addEarlyPass(new LoopGuardElimination(arena, shader));
    addEarlyPass(new PromoteConstantArrays(arena, shader));
    addEarlyPass(new CommonLoadHoisting(arena, shader));
    addEarlyPass(ifConversion);
    addEarlyPass(new LoopExitThreading(arena, shader));
    addEarlyPass(new LoopUnroll(arena, shader));
    // Branches that stored to a promoted array may now contain only arithmetic.
    addEarlyPass(new PromoteArraysToSsa(arena, shader), ifConversion);
    addEarlyPass(new ConstantTableToBitmask(arena, shader));
    addEarlyPass(new StoreToLoadForwarding(arena, shader));
    addEarlyPass(new LoadStoreVectorizer(arena, shader));
    addEarlyPass(lower64BitPhis);

    addLatePass(lower64BitPhis);
    addLatePass(new LateAlgebraic(arena, shader));
    addLatePass(codeMotion);

    // These are in neither sequence.
    registerPass(new Canonicalize(arena, shader));
    registerPass(new LowerComputeIds(arena, shader));
    registerPass(new LowerGeometry(arena, shader));
    registerPass(deadCodeElimination);
  }

  void addEarlyPass(Pass pass) {
    earlySteps.add(new Step(registerPass(pass), null));
  }

  private void addEarlyPass(Pass pass, Pass followUp) {
    earlySteps.add(new Step(registerPass(pass), registerPass(followUp)));
  }

  private void addLatePass(Pass pass) {
    lateSteps.add(new Step(registerPass(pass), null));
  }

  private Pass registerPass(Pass pass) {
    passesByName.put(pass.name(), pass);
    return pass;
  }

  /** Sets the {@code observer} that is notified after each pass that was applicable. */
  public void setObserver(PassObserver observer) {
    this.observer = observer;
  }

  /** Sets the {@code observer} that is notified after each pass that had nothing to do. */
  public void setInapplicablePassObserver(PassObserver observer) {
    inapplicablePassObserver = observer;
  }

  /** Sets the names of the passes that {@link #optimize} and {@link #runLatePasses} skip. */
  public void setDisabledPasses(Set<String> names) {
    disabledPasses = names;
  }

  /** Optimizes the IR after translation and before the back end's lowering. */
  public void optimize() {
    runSteps(earlySteps);
  }

  /**
   * Applies the lowering options and the late rules, unless the back end's {@code
   * LateAlgebraicRewriter} has already done so, and removes dead instructions.
   */
  public void runLatePasses() {
    runSteps(lateSteps);
    if (disabledPasses.contains(codeMotion.name())) {
      runPass(deadCodeElimination);
    }
  }

  /** Returns the names that {@link #runPass(String)} accepts. */
  public List<String> listPassNames() {
    return List.copyOf(passesByName.keySet());
  }

  /** Returns the passes that {@link #optimize} and {@link #runLatePasses} may skip, in order. */
  public List<String> listOptionalPassNames() {
    return Stream.concat(earlySteps.stream(), lateSteps.stream())
        .map(Step::pass)
        .filter(pass -> !pass.isRequired())
        .map(Pass::name)
        .distinct()
        .toList();
  }

  /** Runs one pass by name. */
  public void runPass(String name) {
    Pass pass = passesByName.get(name);
    if (pass == null) {
      throw new IllegalArgumentException(
          "unknown pass '" + name + "'; expected one of " + listPassNames());
    }
    runPass(pass);
  }

  private void runSteps(List<Step> steps) {
    // An iterator would be allocated until the optimizing JIT removes it.
    for (int i = 0; i < steps.size(); i++) {
      Step step = steps.get(i);
      if (runIfEnabled(step.pass()) && step.followUp() != null) {
        runIfEnabled(step.followUp());
      }
    }
  }

  private boolean runIfEnabled(Pass pass) {
    return !disabledPasses.contains(pass.name()) && runPass(pass);
  }

  private boolean runPass(Pass pass) {
    boolean changed = pass.apply();
    (changed ? observer : inapplicablePassObserver).afterPass(pass.name());
    return changed;
  }
}
