"""Finds SPIR-V modules and reads their preambles."""

import re
import struct
from collections.abc import Iterator
from pathlib import Path

MAGIC = struct.pack("<I", 0x07230203)
HEADER_BYTES = 20
STAGES = {0: "vert", 1: "tesc", 2: "tese", 3: "geom", 4: "frag", 5: "comp", 5364: "task", 5365: "mesh"}
OP_LINE, OP_EXTENSION, OP_EXT_INST, OP_ENTRY_POINT, OP_CAPABILITY = 8, 10, 12, 15, 17
OP_EXECUTION_MODE, OP_EXECUTION_MODE_ID = 16, 331
OP_FUNCTION, OP_FUNCTION_END, OP_NO_LINE = 54, 56, 317
OP_SPEC_TRUE, OP_SPEC_FALSE, OP_SPEC_CONSTANT, OP_DECORATE, DECORATION_SPEC_ID = 48, 49, 50, 71, 1
PIPELINE_ORDER = ["vert", "tesc", "tese", "geom", "task", "mesh", "frag"]


def list_modules(paths: list[Path]) -> list[Path]:
    """Expands directories to the .spv files below them."""
    return sorted(file.resolve() for path in paths for file in ([path] if path.is_file() else path.rglob("*.spv")))


def group_pipelines(files: list[Path]) -> dict[Path, list[Path]]:
    """Groups graphics stages whose names differ only in the stage, as in a.vert.spv and a.frag.spv."""
    groups: dict[Path, list[Path]] = {}
    for stage in PIPELINE_ORDER:
        for file in files:
            if file.name.endswith(f".{stage}.spv"):
                groups.setdefault(file.with_name(file.name.removesuffix(f"{stage}.spv") + "*"), []).append(file)
    grouped = {file for group in groups.values() for file in group}
    return {group[0]: group for group in [*groups.values(), *([file] for file in files if file not in grouped)]}


def apply_constants(module: bytes, values: dict[int, bytes]) -> bytes:
    """Returns `module` with `values`, keyed by SpecId, as the defaults of its specialization constants."""
    result, values_by_id = bytearray(module), {}
    offset = HEADER_BYTES
    while offset + 12 <= len(module):
        opcode, word_count, first, second = struct.unpack_from("<HHII", module, offset)
        if opcode == OP_DECORATE and second == DECORATION_SPEC_ID:
            values_by_id[first] = values.get(*struct.unpack_from("<I", module, offset + 12))
        elif opcode in (OP_SPEC_TRUE, OP_SPEC_FALSE) and (value := values_by_id.get(second)):
            struct.pack_into("<H", result, offset, OP_SPEC_TRUE if any(value) else OP_SPEC_FALSE)
        elif opcode == OP_SPEC_CONSTANT and (value := values_by_id.get(second)):
            size = 4 * (word_count - 3)
            result[offset + 12 : offset + 12 + size] = value[:size].ljust(size, b"\0")
        offset += 4 * max(word_count, 1)
    return bytes(result)


def extract_embedded_modules(data: bytes) -> Iterator[bytes]:
    """Yields each module in a program's data. A module ends with its last OpFunctionEnd."""
    for match in re.finditer(re.escape(MAGIC + b"\0") + b"[\0-\6]\1\0", data):
        offset, end = match.start() + HEADER_BYTES, None
        while offset + 4 <= len(data) and not data.startswith(MAGIC, offset):
            opcode, word_count = struct.unpack_from("<HH", data, offset)
            if word_count == 0 or (end == offset and opcode not in (OP_FUNCTION, OP_LINE, OP_NO_LINE, OP_EXT_INST)):
                break
            offset += 4 * word_count
            if opcode == OP_FUNCTION_END:
                end = offset
        if end:
            yield data[match.start() : end]


def split_instructions(module: bytes) -> Iterator[tuple[int, bytes]]:
    """Yields the opcode and the words of each instruction."""
    offset = HEADER_BYTES
    while offset + 4 <= len(module):
        opcode, word_count = struct.unpack_from("<HH", module, offset)
        yield opcode, module[offset : offset + 4 * word_count]
        offset += 4 * max(word_count, 1)


def split_entry_points(module: bytes) -> list[bytes]:
    """Returns a copy of `module` for each entry point, without the declarations and modes of the others."""
    instructions = list(split_instructions(module))
    return [
        module[:HEADER_BYTES]
        + b"".join(
            words
            for opcode, words in instructions
            if (opcode != OP_ENTRY_POINT or words == entry)
            and (opcode not in (OP_EXECUTION_MODE, OP_EXECUTION_MODE_ID) or words[4:8] == entry[8:12])
        )
        for entry_opcode, entry in instructions
        if entry_opcode == OP_ENTRY_POINT
    ]


def read_preamble(module: bytes, expected_opcode: int) -> Iterator[bytes]:
    """Yields the operands of each `expected_opcode` instruction up to the first entry point."""
    for opcode, words in split_instructions(module):
        if opcode == expected_opcode:
            yield words[4:]
        if opcode == OP_ENTRY_POINT:
            return


def read_stage(module: bytes) -> str | None:
    """Returns the file suffix for the stage of the first entry point, or None for an unknown stage."""
    operands = next(read_preamble(module, OP_ENTRY_POINT), None)
    return STAGES.get(int.from_bytes(operands[:4], "little")) if operands else None


def read_capabilities(module: bytes) -> list[int]:
    return [int.from_bytes(operands, "little") for operands in read_preamble(module, OP_CAPABILITY)]


def read_extensions(module: bytes) -> list[str]:
    return [name.rstrip(b"\0").decode() for name in read_preamble(module, OP_EXTENSION)]
