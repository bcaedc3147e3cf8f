package dev.kiln.intel;

/** Why a shader's widest kernel has its SIMD width, and is not wider. */
public enum WidthReason {
  REQUIRED_SUBGROUP_SIZE("the shader or the pipeline requires this subgroup size"),
  REQUESTED("the options request this width"),
  STAGE_LIMIT("it is the widest that the stage and the pipeline state allow"),
  WORKGROUP_SIZE("the workgroup may be too small to fill wider threads"),
  SHARED_MEMORY("shared memory limits the resident invocations, so wider threads would add none"),
  SCRATCH_LIMIT("the private arrays of a wider thread exceed its scratch memory"),
  RAY_QUERIES("wider threads need twice the ray stacks, and trace no faster"),
  SMALL_GAIN("wider threads would hide too little latency"),
  SHORT_SHADER("the shader is so short that the pixel back end limits it"),
  PAYLOAD_SIZE("the payload of a wider thread exceeds its registers"),
  PREDICTED_PRESSURE("the live values of a wider thread would exceed its registers"),
  REGISTER_PRESSURE("the code for twice this width exceeds the registers"),
  LATENCY_HIDING("SIMD32 fits in the registers, and hides the most latency");

  private final String description;

  WidthReason(String description) {
    this.description = description;
  }

  /** A lowercase clause that can follow "because". */
  public String description() {
    return description;
  }
}
