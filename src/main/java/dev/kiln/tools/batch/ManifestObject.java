package dev.kiln.tools.batch;

import com.google.gson.JsonElement;
import com.google.gson.JsonPrimitive;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;

/**
 * Typed access to a JSON object of a manifest. Each getter returns an empty value for a missing
 * key, and throws {@link IllegalArgumentException} for a value of another type.
 */
final class ManifestObject {
  private final String keyPrefix;
  private final Map<String, JsonElement> members;
  private final Set<String> knownKeys = new LinkedHashSet<>();

  /** Messages put {@code keyPrefix} before each key. */
  ManifestObject(String keyPrefix, Map<String, JsonElement> members) {
    this.keyPrefix = keyPrefix;
    this.members = members;
  }

  Optional<String> getString(String key) {
    return findMember(key).map(value -> toString(key, value));
  }

  Optional<Boolean> getBoolean(String key) {
    return findMember(key)
        .map(value -> toPrimitive(key, value, JsonPrimitive::isBoolean, "true or false"))
        .map(JsonPrimitive::getAsBoolean);
  }

  Optional<Integer> getInteger(String key) {
    return findMember(key).map(value -> toInteger(key, value));
  }

  Optional<List<Integer>> getIntegers(String key) {
    return getList(key, value -> toInteger(key + "[]", value));
  }

  List<String> getStrings(String key) {
    return getList(key, value -> toString(key + "[]", value)).orElse(List.of());
  }

  ManifestObject getObject(String key) {
    Optional<JsonElement> value = findMember(key);
    if (value.isPresent() && !value.get().isJsonObject()) {
      throw createTypeException(key, value.get(), "an object");
    }
    return new ManifestObject(
        keyPrefix + key + ".",
        value.map(object -> object.getAsJsonObject().asMap()).orElse(Map.of()));
  }

  /** Returns all members as text. A number keeps its spelling, so 1.0 stays a float. */
  Map<String, String> toTextMap() {
    Map<String, String> texts = new LinkedHashMap<>();
    members.forEach((key, value) ->
        texts.put(
            key, toPrimitive(key, value, _ -> true, "a string, number or Boolean").getAsString()));
    return texts;
  }

  /** Throws if the object has a key that no getter has requested. */
  void rejectUnknownKeys() {
    for (String key : members.keySet()) {
      if (!knownKeys.contains(key)) {
        throw new IllegalArgumentException(
            "unknown key '" + keyPrefix + key + "'; expected " + String.join(", ", knownKeys));
      }
    }
  }

  @Override
  public String toString() {
    return members.toString();
  }

  private Optional<JsonElement> findMember(String key) {
    knownKeys.add(key);
    return Optional.ofNullable(members.get(key));
  }

  private <T> Optional<List<T>> getList(String key, Function<JsonElement, T> converter) {
    Optional<JsonElement> value = findMember(key);
    if (value.isPresent() && !value.get().isJsonArray()) {
      throw createTypeException(key, value.get(), "a list");
    }
    return value.map(list -> list.getAsJsonArray().asList().stream().map(converter).toList());
  }

  private String toString(String key, JsonElement value) {
    return toPrimitive(key, value, JsonPrimitive::isString, "a string").getAsString();
  }

  private int toInteger(String key, JsonElement value) {
    Predicate<JsonPrimitive> isInteger =
        number -> number.isNumber() && number.getAsString().matches("-?\\d{1,9}");
    return toPrimitive(key, value, isInteger, "an integer of at most 9 digits").getAsInt();
  }

  private JsonPrimitive toPrimitive(
      String key, JsonElement value, Predicate<JsonPrimitive> hasType, String typeName) {
    if (value instanceof JsonPrimitive primitive && hasType.test(primitive)) {
      return primitive;
    }
    throw createTypeException(key, value, typeName);
  }

  private IllegalArgumentException createTypeException(
      String key, JsonElement value, String typeName) {
    String actual =
        value.isJsonArray() ? "a list" : value.isJsonObject() ? "an object" : value.toString();
    return new IllegalArgumentException(
        "'" + keyPrefix + key + "' is " + actual + ", but must be " + typeName);
  }
}
