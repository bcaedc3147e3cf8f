"""Unpacks the graphics pipelines of Fossilize archives as SPIR-V files."""

import base64
import json
import struct
import zlib
from collections.abc import Iterator
from pathlib import Path

from . import spirv

HEADER_BYTES = 16
ENTRY_HEADER = struct.Struct("<24s16sIIII")
SHADER_MODULE_TAG, GRAPHICS_PIPELINE_TAG = 4, 6
DEFLATED = 2


def read_entries(data: bytes, expected_tag: int) -> Iterator[tuple[str, bytes]]:
    """Yields the hash and payload of each complete entry that has `expected_tag`."""
    offset = HEADER_BYTES
    while offset + ENTRY_HEADER.size <= len(data):
        tag, name, size, compression, _, _ = ENTRY_HEADER.unpack_from(data, offset)
        start = offset + ENTRY_HEADER.size
        offset = start + size
        if int(tag, 16) == expected_tag and size and offset <= len(data):
            yield name.decode(), zlib.decompress(data[start:offset]) if compression == DEFLATED else data[start:offset]


def decode_module(payload: bytes) -> bytes:
    """A module is Base64 in its JSON, or follows the JSON and a NUL as little-endian base-128 varints."""
    text, _, binary = payload.partition(b"\0")
    (description,) = json.loads(text)["shaderModules"].values()
    if "code" in description:
        return base64.b64decode(description["code"])
    words, word, shift = [], 0, 0
    for byte in binary[description["varintOffset"] :][: description["varintSize"]]:
        word, shift = word | (byte & 0x7F) << shift, shift + 7
        if byte < 0x80:
            words.append(word)
            word, shift = 0, 0
    return struct.pack(f"<{len(words)}I", *words)


def unpack_archive(archive: Path, directory: Path) -> None:
    """Writes HASH.vert.spv and so on, with each pipeline's specialization constants as the defaults."""
    data = archive.read_bytes()
    modules = dict(read_entries(data, SHADER_MODULE_TAG))
    for name, payload in read_entries(data, GRAPHICS_PIPELINE_TAG):
        (pipeline,) = json.loads(payload.partition(b"\0")[0])["graphicsPipelines"].values()
        for stage in pipeline.get("stages", []):
            info = stage.get("specializationInfo", {})
            constants = base64.b64decode(info.get("data", ""))
            values = {e["constantID"]: constants[e["offset"] :][: e["size"]] for e in info.get("mapEntries", [])}
            module = spirv.apply_constants(decode_module(modules[stage["module"]]), values)
            directory.mkdir(parents=True, exist_ok=True)
            (directory / f"{name}.{spirv.read_stage(module)}.spv").write_bytes(module)
