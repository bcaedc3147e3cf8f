/** The numbers and names of the stored format, shared by its reader and its writer. */
@NullMarked
package dev.kiln.elf.format;

import org.jspecify.annotations.NullMarked;
