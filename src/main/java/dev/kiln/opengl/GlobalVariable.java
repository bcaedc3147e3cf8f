package dev.kiln.opengl;

/**
 * A variable outside functions.
 *
 * @param name empty if the module has none
 * @param typeId the ID of {@code type}
 * @param initializer the ID of a constant, or 0
 */
record GlobalVariable(
    int id, String name, int storageClass, int typeId, GlslType type, int initializer) {}
