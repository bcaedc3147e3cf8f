package dev.kiln.spirv.grammar;

import dev.kiln.ir.ShaderException;

/** The numbers of Vulkan's storage classes. */
public final class StorageClass {
  public static final int UNIFORM_CONSTANT = 0;
  public static final int INPUT = 1;
  public static final int UNIFORM = 2;
  public static final int OUTPUT = 3;
  public static final int WORKGROUP = 4;
  public static final int PRIVATE = 6;
  public static final int FUNCTION = 7;
  public static final int PUSH_CONSTANT = 9;
  public static final int IMAGE = 11;
  public static final int STORAGE_BUFFER = 12;
  public static final int PHYSICAL_STORAGE_BUFFER = 5349;
  public static final int TASK_PAYLOAD = 5402;

  private StorageClass() {}

  /** Returns whether decorations can specify an explicit layout for {@code storageClass}. */
  public static boolean mayHaveLayout(int storageClass) {
    return switch (storageClass) {
      case UNIFORM, WORKGROUP, PUSH_CONSTANT, STORAGE_BUFFER, PHYSICAL_STORAGE_BUFFER -> true;
      default -> false;
    };
  }

  /** Returns whether an untyped pointer can have {@code storageClass}. */
  public static boolean allowsUntypedPointers(int storageClass) {
    return mayHaveLayout(storageClass) || storageClass == UNIFORM_CONSTANT || storageClass == IMAGE;
  }

  public static int requireSupported(int storageClass) {
    if (!isSupported(storageClass)) {
      throw ShaderException.ofUnsupported("storage class " + storageClass);
    }
    return storageClass;
  }

  public static boolean isSupported(int storageClass) {
    return switch (storageClass) {
      case UNIFORM_CONSTANT,
          INPUT,
          UNIFORM,
          OUTPUT,
          WORKGROUP,
          PRIVATE,
          FUNCTION,
          PUSH_CONSTANT,
          IMAGE,
          STORAGE_BUFFER,
          PHYSICAL_STORAGE_BUFFER,
          TASK_PAYLOAD ->
          true;
      default -> false;
    };
  }
}
