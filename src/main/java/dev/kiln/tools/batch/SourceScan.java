package dev.kiln.tools.batch;

import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/**
 * What {@link SourceDigest} finds in a source and in the files that it might include.
 *
 * @param digest empty if a file cannot be read, or if resolving an include requires preprocessing
 * @param includeFiles the paths as shaderc spells them, simplified where that selects the same file
 */
record SourceScan(Optional<String> digest, List<Path> includeFiles, boolean hasStagePragma) {}
