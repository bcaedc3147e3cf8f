package dev.kiln.spirv;

import dev.kiln.elf.StageState;
import dev.kiln.ir.InterfaceReflection;
import dev.kiln.ir.MatrixTarget;
import dev.kiln.ir.ShaderException;
import dev.kiln.ir.ShaderInfo;
import dev.kiln.ir.build.Shader;
import dev.kiln.memory.ColumnArena;
import dev.kiln.spirv.core.SourceLocationTable;
import dev.kiln.spirv.core.TranslationContext;
import dev.kiln.spirv.core.TranslationOptions;
import dev.kiln.spirv.grammar.SpirvOpcode;
import dev.kiln.spirv.io.SubgroupSizes;
import dev.kiln.spirv.reader.EmbeddedResources;
import dev.kiln.spirv.reader.EmbeddedSource;
import dev.kiln.spirv.reader.EntryPointOperands;
import dev.kiln.spirv.reader.InstructionCursor;
import dev.kiln.spirv.reader.ModuleReader;
import dev.kiln.spirv.reader.SpirvModule;
import dev.kiln.spirv.reader.UnsupportedFeatureErrors;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Translates SPIR-V modules to IR. An instance is reusable and allocates no heap memory when warm.
 *
 * <p>{@link #loadModule} makes one pass over the words. {@link #translate} makes one pass over the
 * code that is reachable from the entry point, inlines all calls, and produces scalar SSA. Both
 * throw a {@link ShaderException} with the word offset if the input is invalid or unsupported, or
 * exceeds a limit. Unreachable code is checked only for its layout.
 */
public final class SpirvTranslator {
  private final SpirvModule module;
  private final InstructionCursor cursor;
  private final ModuleReader reader;
  private final EntryPointTranslator translator;
  private final EmbeddedResources resources;
  private final ShaderInfo info;

  public SpirvTranslator(ColumnArena arena, Shader shader) {
    module = new SpirvModule(arena);
    cursor = module.createCursor();
    reader = new ModuleReader(module, cursor);
    resources = new EmbeddedResources(module);
    info = shader.info();
    translator =
        new EntryPointTranslator(arena, new TranslationContext(arena, shader, module, cursor));
  }

  /**
   * Reads a module of either byte order. The words are copied, so {@code bytes} can be released
   * afterward.
   */
  public void loadModule(MemorySegment bytes) {
    module.entryPoints.clear();
    try {
      reader.readHeader(bytes);
      reader.readInstructions();
    } catch (ShaderException error) {
      module.entryPoints.clear();
      throw addErrorLocation(error, 0);
    }
  }

  /** Throws if the module has an entry point called {@code name} whose stage is unsupported. */
  public void rejectUnsupportedEntryPoint(String name) {
    for (int i = 0; i < module.unsupportedEntryPoints.size(); i++) {
      cursor.moveTo(module.unsupportedEntryPoints.get(i));
      if (cursor.readString(EntryPointOperands.NAME).equals(name)) {
        throw addErrorLocation(
            UnsupportedFeatureErrors.rejectInstruction(module, cursor.offset()), 0);
      }
    }
  }

  /** Counts the entry points of supported stages, which are the only ones with an index. */
  public int entryPointCount() {
    return module.entryPoints.size();
  }

  public String getEntryPointName(int entryPoint) {
    return moveToEntryPoint(entryPoint).readString(EntryPointOperands.NAME);
  }

  /**
   * Returns whether {@code entryPoint} is called {@code name}. Allocates no string if its name is
   * ASCII.
   */
  public boolean hasEntryPointName(int entryPoint, String name) {
    return moveToEntryPoint(entryPoint).isAscii(EntryPointOperands.NAME)
        ? cursor.stringEquals(EntryPointOperands.NAME, name)
        : getEntryPointName(entryPoint).equals(name);
  }

  public StageState.Kind getEntryPointStage(int entryPoint) {
    return EntryPointOperands.readStage(moveToEntryPoint(entryPoint));
  }

  /**
   * Translates {@code entryPoint} of the loaded module, replacing the shader's IR and {@code
   * ShaderInfo}.
   */
  public void translate(int entryPoint, TranslationOptions options, MatrixTarget target) {
    moveToEntryPoint(entryPoint);
    try {
      translator.translate(options, target);
      resources.copyWords(info.openGlResources);
    } catch (ShaderException error) {
      throw addErrorLocation(error, translator.lines().line());
    }
  }

  /** Translates {@code entryPoint} for {@link MatrixTarget#GENERIC}. */
  public void translate(int entryPoint, TranslationOptions options) {
    translate(entryPoint, options, MatrixTarget.GENERIC);
  }

  /** Describes the entry point that was translated last, until another module is loaded. */
  public InterfaceReflection reflection() {
    return translator.reflection();
  }

  /** Whether SubgroupSize is the device's value in the loaded module, whatever the SIMD width. */
  public boolean usesDeviceSubgroupSize(TranslationOptions options) {
    return SubgroupSizes.usesDeviceSize(module, options);
  }

  /** Returns whether the loaded module is a result of the OpenGL linker. */
  public boolean hasOpenGlResources() {
    return resources.exist();
  }

  /** Returns the bytes of the loaded module. */
  public byte[] copyModule() {
    ByteBuffer bytes = ByteBuffer.allocate(module.words.size() * Integer.BYTES);
    for (int i = 0; i < module.words.size(); i++) {
      bytes.putInt(module.words.get(i));
    }
    return bytes.array();
  }

  /** Returns the source texts that are embedded in the module, by file name. */
  public Map<String, String> readSourceTexts() {
    return EmbeddedSource.readTexts(module);
  }

  /** Makes later translations record {@code locations}, or only line numbers if it is null. */
  public void setLocationTable(@Nullable SourceLocationTable locations) {
    translator.lines().setLocationTable(locations);
  }

  private InstructionCursor moveToEntryPoint(int entryPoint) {
    cursor.moveTo(module.entryPoints.get(entryPoint));
    return cursor;
  }

  private ShaderException addErrorLocation(ShaderException error, int line) {
    boolean includesOpcode =
        error.kind() == ShaderException.Kind.INVALID && cursor.opcode() != SpirvOpcode.OpNop;
    ShaderException located =
        includesOpcode
            ? ShaderException.ofInvalid(cursor.opcode() + ": " + error.getMessage())
            : error;
    return located.withLocation(cursor.offset(), line);
  }
}
