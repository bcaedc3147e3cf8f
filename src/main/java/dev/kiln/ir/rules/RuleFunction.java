package dev.kiln.ir.rules;

/**
 * A function that a rule file defines with {@code def}.
 *
 * @param slotCount the number of parameters and {@code let} variables
 */
record RuleFunction(int parameterCount, int slotCount, RuleExpression body) {}
