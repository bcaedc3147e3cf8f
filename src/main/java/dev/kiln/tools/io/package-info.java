/** File access shared by the tools: byte sources, directory scans, atomic writes and digests. */
@NullMarked
package dev.kiln.tools.io;

import org.jspecify.annotations.NullMarked;
