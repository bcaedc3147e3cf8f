/**
 * Runs machine code in the simulator as a Vulkan driver and the fixed-function hardware would: it
 * derives all state from the ELF metadata and builds thread payloads in the hardware layout. It
 * shares no code with the compiler. {@link dev.kiln.tools.exec.driver.Driver} loads a shader.
 */
@NullMarked
package dev.kiln.tools.exec.driver;

import org.jspecify.annotations.NullMarked;
