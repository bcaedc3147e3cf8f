package dev.kiln.tools.cli;

import static dev.kiln.tools.cli.TestFiles.assertContains;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("slow")
class ShaderPageBrowserTest {
  private static final String IS_SELECTED_LINE_ON_SCREEN =
      """
      new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done))).then(() => {
        const row = document.querySelector('#source .selected');
        const box = row.getBoundingClientRect();
        return row.contains(document.elementFromPoint(box.x + 5, box.y + 5));
      })\
      """;

  private static String readVisibleText(Browser browser, String selector) throws IOException {
    return browser.evaluate(
        ("[...document.querySelectorAll('%s')].filter(element => element.checkVisibility())"
                + ".map(element => element.textContent).join('\\n')")
            .formatted(selector));
  }

  @Test
  void linksTablesSourceAndCodeOnClicks(@TempDir Path directory) throws IOException {
    Path shader = AnalyzeCommandTest.writeShaderWithInclude(directory);
    // Long lines wrap, and put the shader's own lines far below the first screen.
    String comments = ("// " + "A long comment. ".repeat(20) + "\n").repeat(300);
    Files.writeString(
        shader, Files.readString(shader).replace("void main", comments + "void main"));
    Kiln.run("compile", shader, "-o", directory, "--emit", "html").assertSuccess();
    try (Browser browser =
        new Browser(directory.resolve("a.frag.html"), directory.resolve("profile"))) {
      // The page opens at the hottest line, whose markup stays text.
      assertContains("texture(image, c.xy);", readVisibleText(browser, "#source .selected"));
      assertContains("<b>", readVisibleText(browser, "#source .selected"));
      assertContains("texture sample", readVisibleText(browser, "#code .selected"));

      browser.click("[data-table=CALLS] .entry");
      assertContains("color = sin(shade(c));", readVisibleText(browser, "#source .selected"));
      assertContains("math.sin", readVisibleText(browser, "#code .selected"));
      assertContains("texture sample", readVisibleText(browser, "#code .called"));
      assertEquals("#0:306", browser.evaluate("location.hash"));
      assertEquals("true", browser.evaluate(IS_SELECTED_LINE_ON_SCREEN));

      browser.click("#code [data-stall='waiting for texture sample']");
      assertContains("return texel * texel;", readVisibleText(browser, "#source .selected"));
      assertContains("send.smpl", readVisibleText(browser, ".producer"));
      assertContains(
          "stalled: waiting for texture sample at body.glsl:3 · called from a.frag:306",
          readVisibleText(browser, "#status"));

      browser.click("[data-show-kernel='1']");
      assertContains("SIMD32, because", readVisibleText(browser, "header p"));
      assertEquals(
          "1", browser.evaluate("document.querySelector('aside:not([hidden])').dataset.kernel"));

      browser.click("[data-show-view=ir]");
      assertContains("fmul", readVisibleText(browser, "#code .selected"));
      browser.click("#status a:last-child");
      assertContains("fsin", readVisibleText(browser, "#code .selected"));
      browser.click("#source [data-line='0:1']");
      assertEquals("", readVisibleText(browser, "#code .selected"));
    }
  }
}
