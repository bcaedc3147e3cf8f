package dev.kiln.ir.build;

import dev.kiln.ir.PassObserver;
import dev.kiln.ir.PassValidationException;

/**
 * Validates the IR of {@code shader} after each pass. It notifies {@code delegate} first, so that a
 * dump of the pass shows the invalid IR.
 */
public record IrValidatingObserver(Shader shader, PassObserver delegate) implements PassObserver {
  @Override
  public void afterPass(String pass) {
    delegate.afterPass(pass);
    try {
      IrValidator.validate(shader.ir(), shader.info());
    } catch (IrValidator.InvalidIrException e) {
      throw new PassValidationException(pass, e);
    }
  }
}
