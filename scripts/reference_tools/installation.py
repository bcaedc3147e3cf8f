"""Unpacks Debian packages into a private directory, and builds the native programs."""

import os
import subprocess
from collections.abc import Sequence
from pathlib import Path

NATIVE_SOURCES = Path(__file__).resolve().parent / "native"
HOME = Path(os.environ.get("KILN_PEER_HOME", Path.home() / ".cache" / "kiln-peer"))
ROOT, BIN, CORPUS = HOME / "root", HOME / "bin", HOME / "corpus"
LIBRARIES = ROOT / "usr/lib/x86_64-linux-gnu"
READY_MARKER = HOME / "ready"
SUITE = os.environ.get("KILN_PEER_SUITE", "sid")

TOOL_PACKAGES = [
    "mesa-vulkan-drivers",
    "libigc2-tools",
    "intel-ocloc",
    "libigc2",
    "libigdfcl2",
    "glslang-tools",
    "spirv-tools",
]
HEADER_PACKAGES = ["libdrm-dev", "libvulkan-dev", "spirv-headers"]
LEVEL_ZERO_PACKAGES = ["libze-intel-gpu1", "libze-dev", "libigc2", "libigdfcl2", "linux-libc-dev"]
BVH_BUILDER_PACKAGES = ["libze-intel-gpu-raytracing", "libtbb12", "libze-dev"]
TOOLS = ["iga64", "ocloc", "glslang", "spirv-as", "spirv-dis", "spirv-val", "spirv-opt"]


def find_debian_mirror() -> str:
    """Returns the mirror that the system's apt uses."""
    uris = subprocess.check_output(
        ["apt-get", "indextargets", "--no-release-info", "--format", "$(REPO_URI)"], text=True
    )
    for uri in uris.split():
        if uri.endswith("/debian/"):
            return uri
    raise SystemExit("apt lists no Debian mirror: run apt-get update on a Debian system")


def unpack_packages(directory: Path, with_dependencies: list[str], standalone: list[str]) -> None:
    """Unpacks packages of SUITE into `directory`. apt runs with private state, so the system is unchanged."""
    apt = HOME / "apt"
    for subdirectory in ("lists/partial", "cache/archives/partial", "empty"):
        (apt / subdirectory).mkdir(parents=True, exist_ok=True)
    (apt / "status").touch()
    keyring = "/usr/share/keyrings/debian-archive-keyring.gpg"
    (apt / "sources.list").write_text(f"deb [arch=amd64 signed-by={keyring}] {find_debian_mirror()} {SUITE} main\n")
    apt_get = [
        "apt-get",
        "-qq",
        "-oAPT::Sandbox::User=root",
        f"-oDir::Etc::SourceList={apt}/sources.list",
        f"-oDir::Etc::SourceParts={apt}/empty",
        f"-oDir::State::Lists={apt}/lists",
        f"-oDir::State::status={apt}/status",
        f"-oDir::Cache={apt}/cache",
    ]
    archives = apt / "cache/archives"
    subprocess.check_call([*apt_get, "update"])
    if with_dependencies:
        subprocess.check_call(
            [*apt_get, "install", "-y", "--download-only", "--no-install-recommends", *with_dependencies]
        )
    subprocess.check_call([*apt_get, "download", *standalone], cwd=archives)
    with (HOME / "versions.txt").open("a") as versions:
        for package in sorted(archives.glob("*.deb")):
            subprocess.check_call(["dpkg", "-x", package, directory])
            name, version, _ = package.name.split("_")
            if name in with_dependencies + standalone:
                print(name, version.replace("%3a", ":"), file=versions)
            package.unlink()


def unpack_once(name: str, with_dependencies: list[str], standalone: list[str]) -> Path:
    """Returns the directory `name` under HOME, which appears only when all its packages are unpacked."""
    directory, partial = HOME / name, HOME / f"{name}.partial"
    if not directory.exists():
        unpack_packages(partial, with_dependencies, standalone)
        partial.rename(directory)
    return directory


def write_launcher(name: str, program: Path) -> None:
    """Writes a script that runs `program` with the unpacked C library instead of the system's."""
    launcher = BIN / name
    launcher.write_text(
        f'#!/bin/sh\nexec "{LIBRARIES}/ld-linux-x86-64.so.2" --library-path "{LIBRARIES}" "{program}" "$@"\n'
    )
    launcher.chmod(0o755)


def compile_native(output: Path, sources: Sequence[str], flags: Sequence[str]) -> None:
    """Builds `sources` against the unpacked headers, and replaces `output` atomically."""
    include, temporary = ROOT / "usr/include", output.with_suffix(".new")
    paths = [NATIVE_SOURCES / source for source in sources]
    subprocess.check_call(
        ["gcc", "-O2", "-Wall", "-I", include, "-I", include / "libdrm", *paths, "-o", temporary, *flags, "-ldl"]
    )
    temporary.replace(output)


def install_bvh_builder() -> None:
    """Builds the program `build-bvh` on Intel's BVH builder."""
    root = unpack_once("bvh-builder", [], BVH_BUILDER_PACKAGES)
    libraries = root / "usr/lib/x86_64-linux-gnu"
    # The library needs a newer C++ runtime than the linker sees, and finds TBB through the program's path.
    linker_flags = f"-Wl,--unresolved-symbols=ignore-in-shared-libs,--disable-new-dtags,-rpath,{libraries}"
    flags = [f"-I{root}/usr/include", f"-L{libraries}", "-lze_intel_gpu_raytracing", linker_flags]
    compile_native(HOME / "build-bvh", ["build_bvh.c"], flags)
    write_launcher("build-bvh", HOME / "build-bvh")


def install_tools() -> Path:
    """Returns the directory of the tools."""
    if not READY_MARKER.exists():
        BIN.mkdir(parents=True, exist_ok=True)
        (HOME / "versions.txt").write_text("")
        unpack_packages(ROOT, TOOL_PACKAGES, HEADER_PACKAGES)
        for tool in TOOLS:
            write_launcher(tool, min((ROOT / "usr/bin").glob(tool + "*")))
        write_launcher("mesa-compile", HOME / "mesa-compile")
        # Tests regenerate any of Mesa's listings that is older than this marker.
        READY_MARKER.touch()
    compile_native(HOME / "mesa-compile", ["compile.c", "fake_gpu.c", "reflect.c"], ["-rdynamic", "-lpthread"])
    install_bvh_builder()
    return BIN


def install_piglit() -> Path:
    """Returns the directory of piglit's tests."""
    return unpack_once("piglit", [], ["piglit"]) / "usr/lib/x86_64-linux-gnu/piglit"


def install_level_zero() -> Path:
    """Returns the root directory of Intel's Level Zero driver."""
    return unpack_once("level-zero", LEVEL_ZERO_PACKAGES, ["libdrm-dev"])
