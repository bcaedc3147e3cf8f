package dev.kiln.tools.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.google.gson.Gson;
import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Scanner;
import java.util.stream.Stream;

/** Headless Chromium, driven through its DevTools protocol on a pipe. It opens no port. */
final class Browser implements AutoCloseable {
  private static final Gson GSON = new Gson();

  private final Process process;
  private final Scanner responses;
  private String sessionId = "";
  private int lastId;

  /** Opens {@code page}, or skips the test if Chromium is not installed. */
  Browser(Path page, Path profileDirectory) throws IOException {
    assumeTrue(
        Stream.of(System.getenv("PATH").split(File.pathSeparator))
            .anyMatch(directory -> Files.isExecutable(Path.of(directory, "chromium"))),
        "chromium is not installed");
    // The protocol uses file descriptors 3 and 4. The sandbox does not start as root.
    process =
        new ProcessBuilder(
                "sh",
                "-c",
                "exec chromium --headless --no-sandbox --disable-gpu --no-first-run"
                    + " --disable-background-networking --disable-component-update"
                    + " --remote-debugging-pipe --user-data-dir=\"$0\" about:blank"
                    + " 3<&0 4>&1 >/dev/null 2>&1",
                profileDirectory.toString())
            .start();
    responses = new Scanner(process.getInputStream(), UTF_8).useDelimiter("\0");
    String target =
        callMethod("Target.createTarget", Map.of("url", "about:blank"))
            .get("targetId")
            .getAsString();
    sessionId =
        callMethod("Target.attachToTarget", Map.of("targetId", target, "flatten", true))
            .get("sessionId")
            .getAsString();
    callMethod(
        "Emulation.setDeviceMetricsOverride",
        Map.of("width", 1400, "height", 800, "deviceScaleFactor", 1, "mobile", false));
    callMethod("Runtime.enable", Map.of());
    callMethod("Page.navigate", Map.of("url", page.toUri().toString()));
    evaluate(
        "document.readyState == 'complete' || new Promise(done => addEventListener('load', done))");
  }

  /** Returns the value of a JavaScript {@code expression}, as a string. */
  String evaluate(String expression) throws IOException {
    JsonObject result =
        callMethod(
            "Runtime.evaluate",
            Map.of(
                "expression",
                "Promise.resolve(" + expression + ").then(String)",
                "awaitPromise",
                true));
    assertFalse(result.has("exceptionDetails"), result.toString());
    return result.getAsJsonObject("result").get("value").getAsString();
  }

  /** Clicks with the mouse on the first match of {@code selector}, which must be visible. */
  void click(String selector) throws IOException {
    String[] point =
        evaluate(
                """
                (element => {
                  element.scrollIntoView({block: 'nearest', inline: 'start'});
                  const box = element.getBoundingClientRect();
                  return [box.x + Math.min(box.width / 2, 20), box.y + box.height / 2];
                })(document.querySelector(%s))\
                """
                    .formatted(GSON.toJson(selector)))
            .split(",", 2);
    for (String type : List.of("mousePressed", "mouseReleased")) {
      callMethod(
          "Input.dispatchMouseEvent",
          Map.of(
              "type",
              type,
              "x",
              Double.valueOf(point[0]),
              "y",
              Double.valueOf(point[1]),
              "button",
              "left",
              "clickCount",
              1));
    }
  }

  /** Fails if the page throws an exception before the response arrives. */
  JsonObject callMethod(String method, Map<String, Object> parameters) throws IOException {
    Map<String, Object> request =
        new HashMap<>(Map.of("id", ++lastId, "method", method, "params", parameters));
    if (!sessionId.isEmpty()) {
      request.put("sessionId", sessionId);
    }
    process.getOutputStream().write((GSON.toJson(request) + "\0").getBytes(UTF_8));
    process.getOutputStream().flush();
    while (true) {
      JsonObject message = JsonParser.parseString(responses.next()).getAsJsonObject();
      assertFalse(message.toString().contains("\"Runtime.exceptionThrown\""), message.toString());
      if (message.has("id")) {
        assertTrue(message.has("result"), message.toString());
        return message.getAsJsonObject("result");
      }
    }
  }

  /** Chromium exits when its pipe closes. */
  @Override
  public void close() throws IOException {
    List<ProcessHandle> children = process.descendants().toList();
    process.getOutputStream().close();
    process.onExit().join();
    children.forEach(ProcessHandle::destroyForcibly);
  }
}
