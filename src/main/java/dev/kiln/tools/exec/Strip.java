package dev.kiln.tools.exec;

import java.util.List;

/**
 * The vertices that a geometry shader emitted to one stream between two cuts, even if they form no
 * complete primitive. Each point is a separate strip.
 */
public record Strip(int stream, List<Varyings> vertices) {}
