package dev.kiln.tools.server;

import java.io.ByteArrayInputStream;
import java.io.IOException;

/** Lets the fuzz target call the package-private {@link Request#read}. */
public final class RequestAccess {
  private RequestAccess() {}

  public static void readRequest(byte[] request) throws IOException {
    Request.read(new ByteArrayInputStream(request));
  }
}
