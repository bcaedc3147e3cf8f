"""Lets a shared library that was linked against a newer glibc load into a process of the host's glibc."""

import re
import struct
from typing import NamedTuple

# Debian 12's, the oldest host that the references support.
BASELINE_MINOR_VERSION = 36
SHT_GNU_VERNEED, SHT_GNU_VERSYM = 0x6FFFFFFE, 0x6FFFFFFF
UNVERSIONED = 1


class Section(NamedTuple):
    type: int
    offset: int
    size: int
    link: int
    info: int


def read_sections(elf: bytearray) -> list[Section]:
    start, entry_size, count = struct.unpack_from("<Q10xHH", elf, 0x28)
    return [Section(*struct.unpack_from("<4xI16xQQII", elf, start + i * entry_size)) for i in range(count)]


def is_after_baseline(version: bytes) -> bool:
    match = re.match(rb"GLIBC_2\.(\d+)", version)
    return int(match[1]) > BASELINE_MINOR_VERSION if match else version.startswith(b"GLIBC_ABI_")


def remove_new_glibc_versions(elf: bytearray) -> None:
    """Removes each requirement for a glibc version after the baseline, and makes its symbols unversioned."""
    sections = read_sections(elf)
    requirements = next(section for section in sections if section.type == SHT_GNU_VERNEED)
    symbols = next(section for section in sections if section.type == SHT_GNU_VERSYM)
    strings, library = sections[requirements.link].offset, requirements.offset
    removed_indices = set()
    for _ in range(requirements.info):
        count, first_entry, next_library = struct.unpack_from("<2xH4xII", elf, library)
        entry, new_entries, old_entries = library + first_entry, [], []
        for _ in range(count):
            index, name, next_entry = struct.unpack_from("<6xHII", elf, entry)
            if is_after_baseline(bytes(elf[strings + name : elf.index(0, strings + name)])):
                removed_indices.add(index)
                new_entries.append(entry)
            else:
                old_entries.append(entry)
            entry += next_entry
        # A new entry takes the hash and the name of an old one, so the list keeps its layout.
        for entry in new_entries:
            for field in (0, 8):
                elf[entry + field : entry + field + 4] = elf[old_entries[0] + field : old_entries[0] + field + 4]
        library += next_library
    for offset in range(symbols.offset, symbols.offset + symbols.size, 2):
        if struct.unpack_from("<H", elf, offset)[0] in removed_indices:
            struct.pack_into("<H", elf, offset, UNVERSIONED)
