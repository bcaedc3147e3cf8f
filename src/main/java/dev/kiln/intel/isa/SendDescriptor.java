package dev.kiln.intel.isa;

/** Encodes the length fields of send descriptors that are built in the address register. */
public final class SendDescriptor {
  private SendDescriptor() {}

  public static int encodeLengths(int payload, int response) {
    return (int)
        (Bitfield.encodeField(EncodingFields.DESCRIPTOR_PAYLOAD_LENGTH, payload)
            | Bitfield.encodeField(EncodingFields.DESCRIPTOR_RESPONSE_LENGTH, response));
  }

  /**
   * Encodes {@code unit} and the length {@code secondPayload} for an extended descriptor in a
   * register. With an immediate descriptor, the instruction encodes them.
   */
  public static int encodeExtended(SharedFunction unit, int secondPayload) {
    return (int) Bitfield.encodeField(EncodingFields.EXTENDED_PAYLOAD_LENGTH, secondPayload)
        | unit.encoding();
  }
}
