package dev.kiln.tools.report;

/**
 * Cycles, divided by what the thread does in them. Other amounts use only {@code execution}.
 *
 * @param execution issuing instructions, and waiting for a busy pipe
 * @param arithmeticLatency waiting for the result of arithmetic
 * @param messageLatency waiting for a send
 */
record Cost(double execution, double arithmeticLatency, double messageLatency) {
  static final Cost ZERO = of(0);

  static Cost of(double amount) {
    return new Cost(amount, 0, 0);
  }

  double total() {
    return execution + arithmeticLatency + messageLatency;
  }

  Cost plus(Cost other) {
    return new Cost(
        execution + other.execution,
        arithmeticLatency + other.arithmeticLatency,
        messageLatency + other.messageLatency);
  }
}
