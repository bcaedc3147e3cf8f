"""Runs a command on Intel's Level Zero driver and a stand-in GPU, whose dispatches execute in Kiln's simulator."""

import argparse
import hashlib
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from .installation import HOME, NATIVE_SOURCES, install_level_zero
from .symbol_versions import remove_new_glibc_versions

PROJECT = Path(__file__).resolve().parents[2]
DRIVER = HOME / "level-zero"
BUILD = DRIVER / "fake-gpu"
SOURCES = NATIVE_SOURCES / "level_zero"
GPUS = ["tgl", "adl", "rpl", "dg2", "mtl", "arl", "lnl", "bmg", "ptl", "wcl", "nvls"]
LIBRARIES = [
    "libze_loader.so.1",
    "libze_intel_gpu.so.1",
    "libigdgmm.so.12",
    "libigc.so.2",
    "libigdfcl.so.2",
    "libopencl-clang.so.16",
    "libstdc++.so.6",
    "libgcc_s.so.1",
]
DRIVER_SETTINGS = {
    "NEOReadDebugKeys": "1",
    # The stand-in has no ring buffer.
    "EnableDirectSubmission": "0",
    "EnablePidFdOrSocketsForIpc": "0",
    "EnableIpcSocketFallback": "0",
    "NEO_CACHE_PERSISTENT": "0",
}


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="fake-gpu", description=__doc__)
    parser.add_argument("--lose-device", type=int, default=0, metavar="N", help="lose the device at dispatch N")
    parser.add_argument("--hang", type=int, default=0, metavar="N", help="never finish dispatch N")
    parser.add_argument(
        "--reset-after", type=float, default=5, metavar="SECONDS", help="lose a hung device after this time (5)"
    )
    parser.add_argument("--pci-id", metavar="HEX", help="report this device ID instead of the target's")
    parser.add_argument("--no-simulator", action="store_true", help="complete dispatches without executing them")
    parser.add_argument("--trace", action="store_true", help="print each GPU command")
    parser.add_argument("--verbose", action="store_true", help="print the driver's debug messages")
    parser.add_argument("target", choices=[*GPUS, "none"], help="none has no GPU")
    parser.add_argument("command", nargs=argparse.REMAINDER)
    return parser


def find_jdk() -> Path:
    java = shutil.which("java", path=os.environ["JAVA_HOME"] + "/bin" if os.environ.get("JAVA_HOME") else None)
    if java is None:
        raise SystemExit("fake-gpu: no JDK found: put java on the PATH, or point JAVA_HOME at a JDK 25")
    return Path(java).resolve().parents[1]


def copy_libraries() -> Path:
    """Returns a directory of the driver's libraries that load with the host's glibc."""
    directory = BUILD / "lib"
    directory.mkdir(parents=True, exist_ok=True)
    for name in LIBRARIES:
        if not (directory / name).exists():
            elf = bytearray((DRIVER / "usr/lib/x86_64-linux-gnu" / name).read_bytes())
            remove_new_glibc_versions(elf)
            with tempfile.TemporaryDirectory(dir=BUILD) as temporary:
                Path(temporary, name).write_bytes(elf)
                Path(temporary, name).replace(directory / name)
    return directory


def build_stand_in(jdk: Path) -> Path:
    """Returns the stand-in's library. Its name has the hash of its sources, so checkouts can share the cache."""
    digest = hashlib.sha256(b"".join(source.read_bytes() for source in sorted(SOURCES.iterdir())))
    library = BUILD / f"libfake_gpu-{digest.hexdigest()[:16]}.so"
    if not library.exists():
        includes = [f"-I{path}" for path in (DRIVER / "usr/include", jdk / "include", jdk / "include/linux")]
        flags = ["-O2", "-Wall", "-Wextra", "-shared", "-fPIC", *includes]
        with tempfile.TemporaryDirectory(dir=BUILD) as temporary:
            output = Path(temporary, library.name)
            exports = f"-Wl,--version-script={SOURCES / 'exports.map'}"
            subprocess.check_call(["gcc", *flags, exports, *sorted(SOURCES.glob("*.c")), "-o", output])
            output.replace(library)
    return library


def build_launcher_jars() -> str:
    """Returns the class path of the launcher's jars, which the launcher rebuilds if they are stale."""
    subprocess.check_call([PROJECT / "kiln", "--version"], stdout=subprocess.DEVNULL)
    return f"{PROJECT}/target/launcher/*.jar"


def print_build_times(modules: list[Path], target: str) -> None:
    """Prints the CPU time that the driver takes to create a kernel from each module."""
    root = install_level_zero() / "usr"
    loader = [f"{root}/lib/x86_64-linux-gnu/libze_loader.so.1", "-Wl,--allow-shlib-undefined"]
    with tempfile.TemporaryDirectory() as temporary:
        program, source = Path(temporary, "time_module"), NATIVE_SOURCES / "time_module.c"
        subprocess.check_call(["gcc", "-O2", "-Wall", "-I", root / "include", source, *loader, "-o", program])
        sys.exit(subprocess.call([PROJECT / "scripts/fake-gpu", "--no-simulator", target, program, *modules]))


def prepend_path(variable: str, path: Path) -> None:
    os.environ[variable] = ":".join(filter(None, [str(path), os.environ.get(variable)]))


def main() -> None:
    parser = build_parser()
    args = parser.parse_args()
    if not args.command:
        parser.error("the command is missing")
    if not DRIVER.is_dir():
        raise SystemExit("fake-gpu: Intel's driver is missing: run scripts/reference level-zero")
    jdk, libraries = find_jdk(), copy_libraries()
    stand_in = build_stand_in(jdk)
    if "KILN_CLASSPATH" not in os.environ and not args.no_simulator:
        os.environ["KILN_CLASSPATH"] = build_launcher_jars()
    os.environ.update(
        DRIVER_SETTINGS,
        ZE_ENABLE_ALT_DRIVERS=str(libraries / "libze_intel_gpu.so.1"),
        PrintDebugMessages=str(int(args.verbose)),
        FAKE_GPU=args.target,
        FAKE_GPU_JVM=str(jdk / "lib/server/libjvm.so"),
        FAKE_GPU_LOSE_DEVICE=str(args.lose_device),
        FAKE_GPU_HANG=str(args.hang),
        FAKE_GPU_RESET_MILLISECONDS=str(round(args.reset_after * 1000)),
        FAKE_GPU_NO_SIMULATOR=str(int(args.no_simulator)),
        FAKE_GPU_TRACE=str(int(args.trace)),
    )
    if args.pci_id:
        os.environ["FAKE_GPU_PCI_ID"] = args.pci_id
    prepend_path("LD_LIBRARY_PATH", libraries)
    prepend_path("LD_PRELOAD", stand_in)
    try:
        os.execvp(args.command[0], args.command)
    except OSError as error:
        raise SystemExit(f"fake-gpu: cannot run {args.command[0]}: {error.strerror}") from None
