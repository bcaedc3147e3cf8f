package dev.kiln.tools.report;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;

/** Builds a self-contained HTML page. All values except templates are escaped. */
public final class HtmlBuilder {
  private static final int ROWS_PER_GROUP = 200;

  private final StringBuilder page = new StringBuilder();

  public HtmlBuilder(String title) {
    this(title, "page.css");
  }

  HtmlBuilder(String title, String styleSheet) {
    add("<!DOCTYPE html><html lang=\"en\"><head><meta charset=\"utf-8\">");
    add("<meta name=\"viewport\" content=\"width=device-width\"><title>{}</title>", title);
    page.append("<style>\n").append(readResource(styleSheet)).append("</style></head><body>\n");
    add("<h1>{}</h1>", title);
  }

  /** Appends {@code template} like {@link #append}, and ends the line. */
  public HtmlBuilder add(String template, Object... values) {
    append(template, values);
    page.append('\n');
    return this;
  }

  /** Appends {@code template} with each {@code {}} replaced by the next of {@code values}. */
  void append(String template, Object... values) {
    int start = 0;
    for (Object value : values) {
      int end = template.indexOf("{}", start);
      page.append(template, start, end)
          .append(
              value instanceof Double number
                  ? String.format(Locale.ROOT, "%.1f", number)
                  : escapeHtml(value.toString()));
      start = end + 2;
    }
    page.append(template, start, template.length());
  }

  /** Calls {@code writer} for each of {@code count} rows, in groups that are laid out lazily. */
  void addRows(int count, IntConsumer writer) {
    for (int start = 0; start < count; start += ROWS_PER_GROUP) {
      int end = Math.min(count, start + ROWS_PER_GROUP);
      add("<div class=\"rows\" style=\"--row-count:{}\">", end - start);
      IntStream.range(start, end).forEach(writer);
      add("</div>");
    }
  }

  /** Appends a table row of {@code th} or {@code td} cells. */
  public void addRow(String tag, List<?> cells) {
    add("<tr>");
    cells.forEach(cell -> add("<{}>{}</{}>", tag, cell, tag));
    add("</tr>");
  }

  void addScript(String name) {
    page.append("<script>\n").append(readResource(name)).append("</script>\n");
  }

  public String finishPage() {
    return page + "</body></html>\n";
  }

  private static String escapeHtml(String text) {
    return text.replace("&", "&amp;")
        .replace("<", "&lt;")
        .replace(">", "&gt;")
        .replace("\"", "&quot;");
  }

  private static String readResource(String name) {
    try (InputStream in = Objects.requireNonNull(HtmlBuilder.class.getResourceAsStream(name))) {
      return new String(in.readAllBytes(), UTF_8);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
