"""Builds sets of real shaders from applications, repositories and directories of sources."""

import hashlib
import os
import re
import shutil
import subprocess
import sys
import tempfile
import zlib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from . import mesa, spirv
from .installation import BIN, CORPUS, HOME, LIBRARIES, compile_native, unpack_once

# For each set: the package, and the program in it that embeds the shaders.
APPLICATIONS = {
    "ggml": ("libggml0-backend-vulkan", "**/libggml-vulkan.so"),
    "gtk": ("libgtk-4-1", "**/libgtk-4.so.1.*"),
    "vkquake": ("vkquake", "**/games/vkquake"),
}
LLAMA_PACKAGES = ["llama.cpp-tests", "libggml0", "libggml0-backend-vulkan", "libgomp1"]
# Operators of llama.cpp's tests, each with a filter on their parameters.
LLAMA_TESTS = {
    "MUL_MAT": r"m=16,n=(1|4|9),k=(256|1024),bs=\[1,1\],nr=\[1,1\]",
    "MUL_MAT_ID": r"n_mats=4,n_used=2,b=0,m=512,n=(1|32|129),k=256",
    "FLASH_ATTN_EXT": r"hsk=(64|128),hsv=(64|128),nh=4,nr23=\[1,1\],kv=(113|512),nb=(1|32),mask=1,sinks=0,"
    r"max_bias=0.0+,logit_softcap=0.0+,",
    "GET_ROWS,SET_ROWS,SWIGLU,GEGLU,NORM,SUM_ROWS,SSM_CONV,RWKV_WKV7,POOL_2D,L2_NORM,GROUP_NORM": ".",
}
EXCLUDED_EXTENSION = re.compile(
    r"^SPV_(NVX?|AMDX?|ARM|QCOM|VALVE)_(?!compute_shader_derivatives)"
    r"|descriptor_heap|untyped_pointers|tile_image|float8|long_vector|64bit_indexing"
)
XE2_EXTENSION = re.compile("mesh_shader|ray_query|ray_tracing|cooperative_matrix|bfloat16|fragment_shader_barycentric")
CAPABILITY_FLOAT64 = 10
DISASSEMBLY = re.compile(rb"; SPIR-V\n; Version: (?P<version>1\.\d)\n.*OpFunctionEnd", re.DOTALL)


def run_silently(*command: str | Path) -> bool:
    """Returns whether `command` succeeds."""
    return subprocess.run(command, capture_output=True, check=False).returncode == 0


def is_eligible(file: Path) -> bool:
    """Whether a module is valid for Vulkan and uses no excluded extension."""
    return not any(map(EXCLUDED_EXTENSION.search, spirv.read_extensions(file.read_bytes()))) and run_silently(
        BIN / "spirv-val", "--target-env", "vulkan1.3", "--scalar-block-layout", file
    )


def needs_xe2(module: bytes) -> bool:
    return CAPABILITY_FLOAT64 in spirv.read_capabilities(module) or any(
        map(XE2_EXTENSION.search, spirv.read_extensions(module))
    )


def write_set(directory: Path, modules: dict[str, bytes]) -> None:
    """Keeps the distinct, eligible modules that Mesa compiles. Those that need Xe2 go in `directory`-xe2."""
    directory.mkdir(parents=True, exist_ok=True)
    for module, name in {module: name for name, module in sorted(modules.items(), reverse=True)}.items():
        for index, entry_module in enumerate(spirv.split_entry_points(module)):
            if stage := spirv.read_stage(entry_module):
                stem = name.removesuffix(f".{stage}") + (f"-{index}" if index else "")
                (directory / f"{stem}.{stage}.spv").write_bytes(entry_module)
    files = sorted(directory.glob("*.spv"))
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        eligible = {file for file, result in zip(files, pool.map(is_eligible, files)) if result}
    xe2_files = {file for file in eligible if needs_xe2(file.read_bytes())}
    compiled = mesa.compile_past_crashes(sorted(eligible - xe2_files), "tgl", {})[0]
    compiled_xe2 = mesa.compile_past_crashes(sorted(xe2_files), "lnl", {})[0]
    xe2_directory = directory.with_name(directory.name + "-xe2")
    for file in files:
        if file in compiled_xe2:
            xe2_directory.mkdir(exist_ok=True)
            file.rename(xe2_directory / file.name)
        elif file not in compiled:
            file.unlink()
    print(f"{directory.name}: {len(compiled)} shaders, and {len(compiled_xe2)} that need Xe2", file=sys.stderr)


def run_spirv_tool(tool: str, options: list[str], source: Path) -> bytes | None:
    """Returns the SPIR-V that `tool` writes for `source`, or None if it fails."""
    with tempfile.TemporaryDirectory() as directory:
        output = Path(directory) / "module.spv"
        return (
            output.read_bytes()
            if run_silently(BIN / tool, *options, source, "-o", output) and output.exists()
            else None
        )


def compile_source(source: Path) -> bytes | None:
    """Returns the SPIR-V for GLSL or assembly, or None if it does not compile."""
    if ".asm." in source.name:
        return run_spirv_tool(
            "spirv-as", ["--target-env", "vulkan1.2" if ".spv14." in source.name else "vulkan1.1"], source
        )
    options = ["-V", "--target-env", "vulkan1.2", "--auto-map-bindings", "--auto-map-locations"]
    return run_spirv_tool("glslang", options, source)


def read_module(content: bytes) -> bytes | None:
    """Returns `content` if it is SPIR-V, the assembled module if it contains a disassembly, and otherwise None."""
    if content.startswith(spirv.MAGIC):
        return content
    disassembly = DISASSEMBLY.search(content)
    if not disassembly:
        return None
    with tempfile.NamedTemporaryFile() as source:
        source.write(disassembly[0])
        source.flush()
        return run_spirv_tool("spirv-as", ["--target-env", "spv" + disassembly["version"].decode()], Path(source.name))


def collect_repository_modules(repository: Path, subdirectories: list[str]) -> dict[str, bytes]:
    """Returns the modules and disassemblies below `subdirectories` or, if there are none, all .spv files."""
    git = ["git", "-C", str(repository)]
    paths = subprocess.check_output([*git, "ls-tree", "-r", "--name-only", "HEAD", *subdirectories], text=True)
    names = [name for name in paths.splitlines() if subdirectories or name.endswith(".spv")]
    prefixes = "|".join(re.escape(subdirectory.rstrip("/")) for subdirectory in subdirectories or ["shaders"])

    def read_file(name: str) -> bytes | None:
        return read_module(subprocess.run([*git, "show", f"HEAD:{name}"], capture_output=True, check=False).stdout)

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return {
            re.sub(rf"^({prefixes})/|\.(spv|spvasm|asm)$", "", name).replace("/", "-"): module
            for name, module in zip(names, pool.map(read_file, names))
            if module
        }


def collect_modules(path: Path, subdirectories: list[str] | None = None) -> dict[str, bytes]:
    """Returns, by name, the modules in a program, a git repository or a directory of shader sources."""
    if path.is_file():
        return {
            hashlib.sha1(module).hexdigest()[:10]: module
            for module in spirv.extract_embedded_modules(path.read_bytes())
        }
    if (path / "HEAD").exists() or (path / ".git").exists():
        return collect_repository_modules(path, subdirectories or [])
    sources = sorted(file for file in path.rglob("*") if file.suffix[1:] in spirv.STAGES.values())
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        modules = zip(sources, pool.map(compile_source, sources))
        return {str(file.relative_to(path)).replace("/", "-"): module for file, module in modules if module}


def build_default_sets() -> None:
    """Builds the application sets, and `khronos` if KILN_TEST_SUITES is set. A finished set is kept."""
    if not (HOME / "corpus-ready").exists():
        programs = unpack_once("programs", [], [package for package, _ in APPLICATIONS.values()])
        for name, (_, pattern) in APPLICATIONS.items():
            write_set(CORPUS / name, collect_modules(max(programs.glob(pattern))))
        (HOME / "corpus-ready").touch()
    suites = os.environ.get("KILN_TEST_SUITES")
    if suites and not (HOME / "khronos-ready").exists():
        write_set(CORPUS / "khronos", collect_modules(Path(suites) / "khronos"))
        (HOME / "khronos-ready").touch()


def is_held_out(file: Path) -> bool:
    """Selects a third of the modules by name, so that the stages of one program stay together."""
    return zlib.crc32(file.name.partition(".")[0].encode()) % 3 == 0


def copy_held_out(source: Path, destination: Path) -> None:
    for file in source.rglob("*.spv"):
        if is_held_out(file):
            copy = destination / file.relative_to(source)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(file, copy)


def capture_llama(target: str) -> Path:
    """Runs llama.cpp's operator tests, and returns the directory of the pipelines that they create."""
    programs, output_directory = (unpack_once("llama", [], LLAMA_PACKAGES), CORPUS / f"llama-{target}")
    libraries, shim = programs / "usr/lib/x86_64-linux-gnu", HOME / "capture.so"
    compile_native(shim, ["capture.c", "fake_gpu.c"], ["-shared", "-fPIC", "-Wl,-soname,libvulkan.so.1,-Bsymbolic"])
    output_directory.mkdir(parents=True, exist_ok=True)
    environment = {
        **os.environ,
        "CAPTURE_PCI_ID": mesa.TARGETS[target].pci_id,
        "CAPTURE_DIRECTORY": str(output_directory),
        "MESA_SHADER_CACHE_DISABLE": "true",
        "OMP_NUM_THREADS": "1",
    }
    loader = [f"{LIBRARIES}/ld-linux-x86-64.so.2", "--library-path", f"{LIBRARIES}:{libraries}", "--preload", str(shim)]
    tests = f"{programs}/usr/libexec/x86_64-linux-gnu/ggml/test-backend-ops"
    for operators, parameters in LLAMA_TESTS.items():
        # The tests fail, because the simulated GPU computes nothing.
        subprocess.run(
            [*loader, tests, "test", "-b", "Vulkan0", "-o", operators, "-p", parameters],
            cwd=libraries / "ggml/backends0",
            env=environment,
            capture_output=True,
            check=False,
        )
    return output_directory
