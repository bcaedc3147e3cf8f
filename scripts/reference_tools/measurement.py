"""Measures Mesa's compile times and code statistics, and compares statistics with Kiln's."""

import csv
import re
import statistics
import sys
import time
from collections import defaultdict
from pathlib import Path

from . import corpus, mesa

KERNEL_SUMMARY = re.compile(
    r"Native code for \S+ (?P<stage>[a-z ]+?) shader .*\(blake3 (?P<hash>\w+)\)\n"
    r"SIMD(?P<simd>\d+) shader: (?P<instructions>\d+) instructions\. (?P<loops>\d+) loops\. "
    r"(?P<cycles>\d+) cycles\. (?P<spills>\d+):(?P<fills>\d+) spills:fills, "
    r"(?P<sends>\d+) sends.* to (?P<bytes>\d+) bytes"
)
# Mesa pads its code with a compacted nop, which iga64 does not decode.
PADDING = bytes.fromhex("6000002000000000")
COLUMNS = ["shader", "simd", "instructions", "sends", "loops", "cycles", "spills", "fills", "bytes"]
FILES_PER_LOG = 100
STAGE_SUFFIXES = {
    "vertex": "vert",
    "tessellation control": "tesc",
    "tessellation evaluation": "tese",
    "geometry": "geom",
    "fragment": "frag",
}


def print_times(pipelines: mesa.Pipelines, target: str, thread_count: int, csv_path: Path | None) -> None:
    files = list(pipelines)
    start = time.perf_counter()
    times: dict[Path, float] = {}
    remaining = files
    while remaining:
        batch = mesa.compile_batch(remaining, target, thread_count, {}, pipelines)
        if thread_count > 1 and batch.attempted_count < len(remaining):
            sys.exit(f"Mesa crashed after {batch.attempted_count} shaders; with -j 1, such a shader is skipped")
        times.update(batch.microseconds)
        remaining = remaining[batch.attempted_count + 1 :]
    wall_seconds = time.perf_counter() - start
    if csv_path:
        with csv_path.open("w", newline="") as output:
            csv.writer(output, lineterminator="\n").writerows(
                [("shader", "compile_us"), *((f, round(t)) for f, t in times.items())]
            )
    ordered = sorted(times.values())
    print(
        f"shaders={len(times)} failed={len(files) - len(times)} wall_s={wall_seconds:.3f}",
        f"compile_s={sum(ordered) / 1e6:.3f}",
        f"p50_us={ordered[len(ordered) // 2]:.0f}",
        f"p99_us={ordered[len(ordered) * 99 // 100]:.0f} max_us={ordered[-1]:.0f}",
    )


def find_kernels(listing: str, shader: Path, is_linked: bool) -> dict[str, dict[str, str]]:
    """Returns the summary of each kernel of `shader`, by SIMD width. A linked listing also has other stages."""
    return {
        kernel["simd"]: kernel.groupdict()
        for kernel in KERNEL_SUMMARY.finditer(listing)
        if not is_linked or shader.name.endswith(f".{STAGE_SUFFIXES.get(kernel['stage'], kernel['stage'])}.spv")
    }


def dump_kernels(directory: Path, shader: Path, listing: str, kernels: dict[str, dict[str, str]]) -> None:
    (directory / f"{shader.stem}.txt").write_text(listing)
    for simd, kernel in kernels.items():
        code = (directory / f"{kernel['hash']}.bin").read_bytes().removesuffix(PADDING)
        (directory / f"{shader.stem}.simd{simd}.bin").write_bytes(code)


def print_statistics(pipelines: mesa.Pipelines, target: str, dump_directory: Path | None) -> None:
    """Prints CSV with a row for each kernel. `dump_directory` receives the listings and binaries."""
    files = list(pipelines)
    variables = {"INTEL_DEBUG": "vs,tcs,tes,gs,fs,cs,task,mesh"}
    if dump_directory:
        dump_directory.mkdir(parents=True, exist_ok=True)
        variables["INTEL_SHADER_BIN_DUMP_PATH"] = str(dump_directory)
    writer = csv.DictWriter(sys.stdout, COLUMNS, extrasaction="ignore", lineterminator="\n")
    writer.writeheader()
    for first in range(0, len(files), FILES_PER_LOG):
        compiled, log = mesa.compile_past_crashes(files[first : first + FILES_PER_LOG], target, variables, pipelines)
        for listing in sorted(log.split("@@ ")[1:]):
            first_stage = Path(listing.partition("\n")[0])
            if first_stage not in compiled:
                print(f"Mesa does not compile {first_stage}", file=sys.stderr)
                continue
            for shader in pipelines[first_stage]:
                kernels = find_kernels(listing, shader, len(pipelines[first_stage]) > 1)
                writer.writerows({**kernel, "shader": shader} for kernel in kernels.values())
                if dump_directory:
                    dump_kernels(dump_directory, shader, listing, kernels)
    if dump_directory:
        for hashed_file in dump_directory.glob("[0-9a-f]" * 64 + ".bin"):
            hashed_file.unlink()


def read_statistics(paths: list[Path]) -> dict[str, dict[int, dict[str, str]]]:
    """Returns the rows by set and file name, and then by SIMD width."""
    shaders: dict[str, dict[int, dict[str, str]]] = defaultdict(dict)
    for path in paths:
        with path.open(newline="", encoding="utf-8-sig") as file:
            for row in csv.DictReader(file):
                shaders["/".join(Path(row["shader"]).parts[-2:])][int(row["simd"])] = row
    return shaders


def has_spills(kernels: dict[int, dict[str, str]]) -> bool:
    return any(int(row["spills"]) > 0 for row in kernels.values())


def print_comparison(kiln_paths: list[Path], mesa_path: Path, is_held_out_only: bool) -> None:
    """Compares each shader at the largest SIMD width that both compilers built."""
    kiln_rows, mesa_rows = read_statistics(kiln_paths), read_statistics([mesa_path])
    if is_held_out_only:
        mesa_rows = {name: rows for name, rows in mesa_rows.items() if corpus.is_held_out(Path(name))}
    names = sorted(kiln_rows.keys() & mesa_rows.keys())
    common_widths = {name: kiln_rows[name].keys() & mesa_rows[name].keys() for name in names}
    pairs = [
        (name, kiln_rows[name][max(widths)], mesa_rows[name][max(widths)])
        for name, widths in common_widths.items()
        if widths
    ]
    narrower_count = sum(max(kiln_rows[name]) < min(max(mesa_rows[name]), 16) for name in names)
    spilling_count = sum(has_spills(kiln_rows[name]) and not has_spills(mesa_rows[name]) for name in names)
    print(
        f"compiled={len(names)}/{len(mesa_rows)} same_width={len(pairs)} narrower={narrower_count}",
        f"only_kiln_spills={spilling_count}",
    )
    for column in ("instructions", "sends", "spills", "fills", "bytes") if pairs else ():
        counts = [(int(a[column]), int(b[column])) for _, a, b in pairs]
        mean = statistics.geometric_mean((a + 1) / (b + 1) for a, b in counts)
        print(f"{column}: kiln={sum(a for a, _ in counts)} mesa={sum(b for _, b in counts)} geomean={mean:.3f}")
    for name, a, b in sorted(
        pairs, key=lambda pair: -int(pair[1]["instructions"]) / (int(pair[2]["instructions"]) + 10)
    )[:10]:
        print(f"  worst: {name} SIMD{a['simd']} {a['instructions']} vs {b['instructions']}")
