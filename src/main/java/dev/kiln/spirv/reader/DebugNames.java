package dev.kiln.spirv.reader;

import static dev.kiln.spirv.grammar.BinaryFormat.HEADER_WORD_COUNT;

import dev.kiln.ir.InterfaceDeclarations;
import dev.kiln.ir.ShaderException;
import dev.kiln.spirv.grammar.SpirvOpcode;

/** Looks up OpName and OpMemberName for error messages. Each lookup scans the module. */
public final class DebugNames {
  private DebugNames() {}

  /**
   * Returns the quoted name of {@code variable}, followed by that of its {@code member} unless that
   * is negative. Without names, returns the variable's id.
   */
  public static String formatVariable(SpirvModule module, int variable, int member) {
    String name = findName(module, SpirvOpcode.OpName, variable, 0);
    String memberName =
        member == InterfaceDeclarations.NO_MEMBER
            ? ""
            : findName(module, SpirvOpcode.OpMemberName, findStructure(module, variable), member);
    String path =
        name.isEmpty() || memberName.isEmpty() ? name + memberName : name + "." + memberName;
    return path.isEmpty() ? module.formatId(variable) : "'" + path + "'";
  }

  /** Returns the type that {@code variable} points to, without its array dimensions. */
  private static int findStructure(SpirvModule module, int variable) {
    int type = module.getDefinition(variable).resultTypeId();
    if (module.isDefinedBy(type, SpirvOpcode.OpTypePointer)) {
      type = module.getDefinition(type).id(1);
    }
    while (module.isDefinedBy(type, SpirvOpcode.OpTypeArray)) {
      type = module.getDefinition(type).id(0);
    }
    return type;
  }

  private static String findName(SpirvModule module, SpirvOpcode opcode, int target, int member) {
    InstructionCursor cursor = module.createCursor();
    int nameOperand = opcode == SpirvOpcode.OpName ? 1 : 2;
    try {
      for (int offset = HEADER_WORD_COUNT; offset < module.words.size(); offset = cursor.end()) {
        cursor.moveTo(offset);
        if (cursor.opcode() == opcode
            && cursor.id(0) == target
            && (opcode == SpirvOpcode.OpName || cursor.literal(1) == member)) {
          return cursor.readPrintableString(nameOperand);
        }
      }
      return "";
    } catch (ShaderException malformedName) {
      return "";
    }
  }
}
