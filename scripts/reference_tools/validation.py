"""Runs Mesa's instruction validator on raw machine code.

With INTEL_SHADER_ASM_READ_PATH, Mesa replaces a shader's code only if the replacement decodes and validates.
"""

import re
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from . import mesa
from .installation import BIN, compile_native

BRANCH_OPCODES = range(0x20, 0x30)
MAX_REPORTED_FILES, MAX_TESTED_INSTRUCTIONS, MAX_REPORTED_INSTRUCTIONS = 10, 1500, 3
MESSAGE_PREFIX = "message: "

# Xe-HPG has a 256-register mode that Mesa does not use, so its validator assumes 128 registers there.
LARGE_MODE_PLATFORM = "xehpg"
LARGE_MODE_REGISTER_COUNT = 256
REGISTER_LIMIT_ERROR = re.compile(r"(?:Destination|Source \d) GRF register number (\d+) exceeds maximum 127\.")


class Validator:
    """A running driver that compiles one trivial shader, whose code is replaced each time."""

    def __init__(self, target: str, work_directory: Path) -> None:
        self.shader = work_directory / "trivial.spv"
        subprocess.run(
            [BIN / "glslang", "-V", "--quiet", "--stdin", "-S", "vert", "-o", self.shader],
            input="#version 450\nvoid main() { gl_Position = vec4(1); }",
            text=True,
            check=True,
        )
        log = mesa.compile_batch([self.shader], target, 1, {"INTEL_DEBUG": "vs"}).log
        library = work_directory / "print_messages.so"
        compile_native(library, ["print_messages.c"], ["-shared", "-fPIC"])
        self.replacement = work_directory / (re.findall(r"blake3 (\w+)", log)[0] + ".bin")
        self.command = mesa.build_command(target, 1)
        self.environment = mesa.build_environment(
            {"INTEL_SHADER_ASM_READ_PATH": str(work_directory), "LD_PRELOAD": str(library)}
        )
        self.has_large_mode = mesa.TARGETS[target].iga_platform == LARGE_MODE_PLATFORM
        self.process: subprocess.Popen[str] | None = None
        self.unrelated_messages: set[str] = set()

    def find_errors(self, code: bytes) -> list[str]:
        """Returns the distinct rules that `code` breaks."""
        if self.process is None or self.process.poll() is not None:
            self.start_driver()
        self.replacement.write_bytes(code)
        lines = self.compile_shader()
        if lines is None:
            return ["the driver crashed"]
        if any("Successfully overrode" in line for line in lines):
            return []
        messages = [message for message in extract_messages(lines) if message not in self.unrelated_messages]
        if not messages:
            return ["the code does not decode"]
        return [message for message in messages if not self.is_allowed_by_large_mode(message)]

    def is_allowed_by_large_mode(self, message: str) -> bool:
        match = REGISTER_LIMIT_ERROR.fullmatch(message)
        return self.has_large_mode and match is not None and int(match[1]) < LARGE_MODE_REGISTER_COUNT

    def start_driver(self) -> None:
        """Starts the driver, and records the strings that it formats when there is no replacement."""
        self.process = subprocess.Popen(
            self.command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
            env=self.environment,
        )
        self.replacement.unlink(missing_ok=True)
        self.unrelated_messages = set(extract_messages(self.compile_shader() or []))

    def compile_shader(self) -> list[str] | None:
        """Returns the driver's output, or None if it crashes."""
        assert self.process is not None and self.process.stdout is not None
        print(self.shader, file=self.process.stdin, flush=True)
        lines: list[str] = []
        for line in self.process.stdout:
            if "\tok\t" in line or "\tfailed\t" in line:
                return lines
            lines.append(line.rstrip("\n"))
        self.process.wait()
        return None


def extract_messages(lines: list[str]) -> list[str]:
    return list(dict.fromkeys(line.removeprefix(MESSAGE_PREFIX) for line in lines if line.startswith(MESSAGE_PREFIX)))


def split_instructions(code: bytes) -> Iterator[bytes]:
    offset = 0
    while offset < len(code):
        is_compacted = code[offset + 3] & 0x20
        size = 8 if is_compacted else 16
        yield code[offset : offset + size]
        offset += size


def validate_files(paths: list[Path], target: str) -> bool:
    """Returns whether all .bin files in `paths` are valid. Prints broken rules and their instructions."""
    files = [file for path in paths for file in ([path] if path.is_file() else sorted(path.rglob("*.bin")))]
    with tempfile.TemporaryDirectory() as directory:
        validator, instruction_file = Validator(target, Path(directory)), Path(directory) / "instruction"
        rejected = [(file, errors) for file in files if (errors := validator.find_errors(file.read_bytes()))]
        for file, errors in rejected[:MAX_REPORTED_FILES]:
            print(f"REJECTED {file}", *errors, sep="\n  ", flush=True)
            distinct = dict.fromkeys(split_instructions(file.read_bytes()))
            candidates = [code for code in distinct if code[0] & 0x7F not in BRANCH_OPCODES][:MAX_TESTED_INSTRUCTIONS]
            for code in [code for code in candidates if validator.find_errors(code)][:MAX_REPORTED_INSTRUCTIONS]:
                instruction_file.write_bytes(code)
                subprocess.run(
                    [BIN / "iga64", "-d", f"-p={mesa.TARGETS[target].iga_platform}", instruction_file], check=False
                )
    print(f"{len(files) - len(rejected)} passed, {len(rejected)} failed")
    return not rejected
