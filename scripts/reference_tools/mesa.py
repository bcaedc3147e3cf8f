"""Compiles shaders with Mesa's Intel Vulkan driver on a simulated kernel interface."""

import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from .installation import BIN, LIBRARIES


class Target(NamedTuple):
    pci_id: str
    iga_platform: str


TARGETS = {
    "skl": Target("1912", "9"),
    "tgl": Target("9a49", "xe"),
    "adl": Target("46a6", "xe"),
    "dg2": Target("56a0", "xehpg"),
    "mtl": Target("7d55", "xehpg"),
    "arl": Target("7d51", "xehpg"),
    "lnl": Target("64a0", "xe2"),
    "bmg": Target("e20b", "xe2"),
    "ptl": Target("b0a0", "xe3"),
}
FILES_PER_PROCESS = 50
USAGE_ERROR = 2

# The stages that are linked, in pipeline order, keyed by the first.
Pipelines = dict[Path, list[Path]]


class BatchResult(NamedTuple):
    microseconds: dict[Path, float]  # For each file that compiled.
    attempted_count: int  # Less than the number of files if the driver crashed.
    log: str


def build_command(target: str, thread_count: int) -> list[str]:
    return [str(BIN / "mesa-compile"), str(LIBRARIES / "libvulkan_intel.so"), TARGETS[target].pci_id, str(thread_count)]


def build_environment(variables: dict[str, str]) -> dict[str, str]:
    return {**os.environ, "MESA_SHADER_CACHE_DISABLE": "true", "ANV_ENABLE_PIPELINE_CACHE": "false", **variables}


def compile_batch(
    files: list[Path], target: str, thread_count: int, variables: dict[str, str], pipelines: Pipelines | None = None
) -> BatchResult:
    """Compiles `files` in one process, with the extra environment `variables`."""
    lines = ("\t".join(map(str, (pipelines or {}).get(file, [file]))) + "\n" for file in files)
    process = subprocess.run(
        build_command(target, thread_count),
        input="".join(lines),
        capture_output=True,
        text=True,
        errors="replace",
        env=build_environment(variables),
        check=False,
    )
    if process.returncode == USAGE_ERROR:
        raise SystemExit(process.stderr)
    rows = [line.split("\t") for line in process.stdout.splitlines()]
    times = {Path(file): float(microseconds) for file, status, microseconds in rows if status == "ok"}
    return BatchResult(times, len(rows), process.stderr)


def compile_past_crashes(
    files: list[Path], target: str, variables: dict[str, str], pipelines: Pipelines | None = None
) -> tuple[set[Path], str]:
    """Returns the files that compile and the driver's log. A file that crashes the driver is skipped."""

    def compile_shard(remaining: list[Path]) -> list[BatchResult]:
        results = []
        while remaining:
            results.append(compile_batch(remaining[:FILES_PER_PROCESS], target, 1, variables, pipelines))
            remaining = remaining[min(results[-1].attempted_count + 1, FILES_PER_PROCESS) :]
        return results

    core_count = os.cpu_count() or 1
    with ThreadPoolExecutor(core_count) as pool:
        shards = pool.map(compile_shard, [files[index::core_count] for index in range(core_count)])
        batches = [batch for shard in shards for batch in shard]
    return {file for batch in batches for file in batch.microseconds}, "".join(batch.log for batch in batches)
