package dev.kiln.spirv.core;

import dev.kiln.elf.StageState;
import dev.kiln.ir.ShaderException;
import dev.kiln.ir.ShaderInfo;
import dev.kiln.spirv.grammar.NumericType;
import dev.kiln.spirv.reader.InstructionCursor;
import dev.kiln.spirv.reader.SpirvModule;

/**
 * The input checks of the translators. Each throws an invalid-input {@link ShaderException} if its
 * condition is false. The message is built only on failure, so a passing check allocates nothing. A
 * {@code format} has one {@code %s} for each value.
 */
public abstract class InputValidator {
  public final SpirvModule module;
  public final InstructionCursor cursor;
  public final TypeTable types;
  public final ShaderInfo info;

  InputValidator(TranslationContext context) {
    module = context.module;
    cursor = context.cursor;
    types = context.types;
    info = context.shader.info();
  }

  public static void require(boolean condition, String message) {
    if (!condition) {
      throw ShaderException.ofInvalid(message);
    }
  }

  public static void require(boolean condition, String format, long value) {
    if (!condition) {
      throw ShaderException.ofInvalid(format.formatted(value));
    }
  }

  public static void require(boolean condition, String format, long first, long second) {
    if (!condition) {
      throw ShaderException.ofInvalid(format.formatted(first, second));
    }
  }

  public static void require(
      boolean condition, String format, long first, long second, long third) {
    if (!condition) {
      throw ShaderException.ofInvalid(format.formatted(first, second, third));
    }
  }

  /** Substitutes a description of {@code numericType} into {@code format}. */
  public static void requireNumericType(boolean condition, int numericType, String format) {
    if (!condition) {
      throw ShaderException.ofInvalid(format.formatted(NumericType.formatType(numericType)));
    }
  }

  /** Substitutes {@code id}, as the module numbers it, into {@code format}. */
  public final void requireId(boolean condition, int id, String format) {
    if (!condition) {
      throw ShaderException.ofInvalid(format.formatted(module.formatId(id)));
    }
  }

  /** Substitutes the id of {@code type} into {@code format}. */
  public final void requireType(boolean condition, int type, String format) {
    if (!condition) {
      throw ShaderException.ofInvalid(format.formatted(module.formatId(types.id(type))));
    }
  }

  /** Prefixes {@code message} with the id in {@code operand} of the current instruction. */
  public final void requireOperand(boolean condition, int operand, String message) {
    if (!condition) {
      throw ShaderException.ofInvalid(
          "operand " + module.formatId(cursor.id(operand)) + " " + message);
    }
  }

  /** Requires the entry point to have the {@code expected} stage, because of {@code feature}. */
  public final void requireStage(StageState.Kind expected, String feature) {
    if (info.stage != expected) {
      throw ShaderException.ofInvalid(
          feature + " requires the " + expected + " stage, not " + info.stage);
    }
  }

  /** Appends the entry point's stage to {@code message}. */
  public final void requireStageProperty(boolean hasProperty, String message) {
    if (!hasProperty) {
      throw ShaderException.ofInvalid(message + " in the " + info.stage + " stage");
    }
  }
}
