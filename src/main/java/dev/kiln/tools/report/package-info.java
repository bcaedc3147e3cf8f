/** Text and HTML reports: the difference between two runs, and the compilation of one shader. */
@NullMarked
package dev.kiln.tools.report;

import org.jspecify.annotations.NullMarked;
