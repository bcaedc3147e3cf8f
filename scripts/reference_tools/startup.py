"""Times whole Kiln processes against their references, for `scripts/measure startup`."""

import os
import re
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from . import installation, mesa, spirv

PROJECT = Path(__file__).resolve().parents[2]
SOURCE = PROJECT / "corpus/pbr/forward.frag"
MODULE = PROJECT / "corpus/pbr/forward.frag.spv"
SMALLER_MODULE = PROJECT / "corpus/post/tonemap.frag.spv"
SMALL_SETS = ("gtk", "vkquake", "samples", "khronos")
FIRST_COMPILE = "dev.kiln.bench.FirstCompile"
SINGLE_RUN_COUNT = 9
BATCH_RUN_COUNT = 3
# In /proc/PID/stat, after the command name.
USER_TIME_FIELD = 11
IDLE_TICKS = 3

Timer = Callable[[], float]


def run_command(*command: str | Path, variables: dict[str, str] | None = None) -> str:
    environment = {**os.environ, **(variables or {})}
    return subprocess.run(
        command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=True
    ).stdout


def time_command(*command: str | Path) -> float:
    start = time.perf_counter()
    run_command(*command)
    return time.perf_counter() - start


def time_mesa(modules: list[Path], thread_count: int) -> float:
    start = time.perf_counter()
    times, attempted_count, _ = mesa.compile_batch(modules, "tgl", thread_count, {})
    elapsed = time.perf_counter() - start
    if attempted_count < len(modules) or not times:
        raise SystemExit(f"Mesa attempted {attempted_count} of {len(modules)} modules, and compiled {len(times)}")
    return elapsed


def compute_medians(run_count: int, *timers: Timer) -> list[float]:
    """Alternates between `timers`, so that a change in the machine's speed affects all of them."""
    samples = [[timer() for timer in timers] for _ in range(run_count)]
    return [statistics.median(column) for column in zip(*samples, strict=True)]


def print_row(name: str, seconds: float, reference: str, reference_seconds: float, max_ratio: float) -> None:
    def format_ratio(ratio: float) -> str:
        return f"{ratio:.2f} times as long" if ratio >= 1 else f"{1 / ratio:.1f} times as fast"

    ratio = seconds / reference_seconds
    print(
        f"| {name} | {seconds:.3f} s | {reference}, {reference_seconds:.3f} s | {format_ratio(ratio)}",
        f"| {format_ratio(max_ratio)}: {'met' if ratio <= max_ratio else 'NOT met'} |",
        flush=True,
    )


def wait_until_idle(process_id: str) -> None:
    """Returns once the process has used almost no CPU time for half a second."""
    previous, current = -IDLE_TICKS, 0
    while current - previous >= IDLE_TICKS:
        time.sleep(0.5)
        fields = Path("/proc", process_id, "stat").read_text().rpartition(")")[2].split()
        previous, current = current, int(fields[USER_TIME_FIELD])


class StartupBenchmark:
    """Installs the launcher's jars in the layout of the archive, with private cache and runtime directories."""

    def __init__(self, directory: Path) -> None:
        self.directory = directory
        settings = run_command(PROJECT / "kiln", "--version", variables={"KILN_JAVA_OPTS": "-XshowSettings:properties"})
        self.jdk = Path(re.findall(r"java\.home = (.*)", settings)[0])
        for name in ("bin", "lib"):
            (directory / name).mkdir()
        self.kiln = Path(shutil.copy(PROJECT / "kiln", directory / "bin"))
        for jar in (PROJECT / "target/launcher").glob("*.jar"):
            shutil.copy(jar, directory / "lib")
        (directory / "corpus").symlink_to(PROJECT / "corpus")
        os.environ.update(XDG_CACHE_HOME=str(directory), XDG_RUNTIME_DIR=str(directory))
        run_command(self.kiln, "--version")
        source = PROJECT / "src/jmh/java" / (FIRST_COMPILE.replace(".", "/") + ".java")
        run_command(self.jdk / "bin/javac", "-proc:none", "-cp", directory / "lib/*", "-d", directory, source)
        run_command(self.jdk / "bin/jar", "cf", directory / "benchmark.jar", "-C", directory, "dev")
        sets = [installation.CORPUS / name for name in SMALL_SETS] + [PROJECT / "corpus"]
        self.sets = [path for path in sets if path.is_dir()]
        self.modules = spirv.list_modules(self.sets)

    def time_kiln(self, inputs: Sequence[str | Path]) -> float:
        """Every run writes new files. A batch may contain rejected modules, but must produce most outputs."""
        output_directory = self.directory / "out"
        shutil.rmtree(output_directory, ignore_errors=True)
        command = [str(argument) for argument in (self.kiln, "compile", *inputs, "-j", "2", "-o", output_directory)]
        start = time.perf_counter()
        process = subprocess.run(command, capture_output=True, text=True, check=False)
        elapsed = time.perf_counter() - start
        summary = re.search(r"(\d+) kernels? from (\d+) input", process.stderr)
        if not summary or int(summary[1]) < 0.9 * int(summary[2]):
            raise SystemExit(process.stderr)
        return elapsed

    def time_first_compile(self, jar_directory: Path, *flags: str) -> float:
        class_path = f"{self.directory}/benchmark.jar:{jar_directory}/*"
        options = ["--enable-native-access=ALL-UNNAMED", "-Xlog:disable", *flags, "-cp", class_path]
        output = run_command(self.jdk / "bin/java", *options, FIRST_COMPILE, MODULE)
        return int(re.findall(r"(?m)^\d+$", output)[0]) / 1e9

    def measure_single_runs(self) -> None:
        kiln, empty = compute_medians(
            SINGLE_RUN_COUNT,
            lambda: self.time_kiln([MODULE]),
            lambda: time_command(self.jdk / "bin/java", "-cp", self.directory, FIRST_COMPILE),
        )
        print_row("One small SPIR-V module", kiln, "an empty JVM", empty, 4)
        kiln, glslang = compute_medians(
            SINGLE_RUN_COUNT,
            lambda: self.time_kiln([SOURCE]),
            lambda: time_command(installation.BIN / "glslang", "-V", SOURCE, "-o", self.directory / "glslang.spv"),
        )
        print_row("One GLSL source", kiln, "glslang", glslang, 2.5)

    def measure_embedder(self) -> None:
        name = "`new Compiler()` and the first compile"
        jar_directory = self.directory / "lib"
        cache = self.directory / "embedder.aot"
        self.time_first_compile(jar_directory, f"-XX:AOTCacheOutput={cache}")
        baseline = os.environ.get("KILN_BASELINE_JARS")
        current, cached, earlier = compute_medians(
            SINGLE_RUN_COUNT,
            lambda: self.time_first_compile(jar_directory),
            lambda: self.time_first_compile(jar_directory, f"-XX:AOTCache={cache}"),
            lambda: self.time_first_compile(Path(baseline or jar_directory)),
        )
        reference = "the baseline" if baseline else "this build, since KILN_BASELINE_JARS is not set"
        print_row(name, current, reference, earlier, 0.5)
        print_row("The same with the application's AOT cache", cached, reference, earlier, 0.5)

    def measure_batches_and_server(self) -> None:
        batch_name = f"{len(self.modules):,} small modules, `-j 2`"
        kiln, mesa_batch = compute_medians(
            BATCH_RUN_COUNT, lambda: self.time_kiln(self.sets), lambda: time_mesa(self.modules, 2)
        )
        print_row(batch_name, kiln, "Mesa", mesa_batch, 1 / 5)
        process_id = run_command(self.kiln, "server", "start").split()[-1]

        def time_later_batch() -> float:
            wait_until_idle(process_id)
            return self.time_kiln(self.sets)

        try:
            while "warming up" in run_command(self.kiln, "server", "status"):
                time.sleep(4)
            wait_until_idle(process_id)
            print_row("The same, the server's first batch", self.time_kiln(self.sets), "Mesa", mesa_batch, 1 / 15)
            (kiln,) = compute_medians(SINGLE_RUN_COUNT, time_later_batch)
            print_row("The same, the server's later batches", kiln, "Mesa", mesa_batch, 1 / 15)
            for module in (SMALLER_MODULE, MODULE):
                kiln, mesa_single = compute_medians(
                    5 * SINGLE_RUN_COUNT, partial(self.time_kiln, [module]), partial(time_mesa, [module], 1)
                )
                print_row(f"One module, `{module.stem}`, with the server", kiln, "Mesa", mesa_single, 1)
            print(run_command(self.kiln, "server", "status"), end="")
        finally:
            run_command(self.kiln, "server", "stop")


def main() -> None:
    # The work directory is on the project's file system, as a build's outputs would be.
    (PROJECT / "target").mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=PROJECT / "target") as directory:
        benchmark = StartupBenchmark(Path(directory))
        print("| | Kiln | Reference | Ratio | Target |\n|---|---|---|---|---|")
        benchmark.measure_single_runs()
        benchmark.measure_embedder()
        benchmark.measure_batches_and_server()


if __name__ == "__main__":
    main()
