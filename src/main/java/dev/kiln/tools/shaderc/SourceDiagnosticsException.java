package dev.kiln.tools.shaderc;

import java.io.IOException;

/** A source compilation error. Each line of the message starts with a file name. */
public final class SourceDiagnosticsException extends IOException {
  private static final long serialVersionUID = 1L;

  public SourceDiagnosticsException(String message) {
    super(message);
  }
}
