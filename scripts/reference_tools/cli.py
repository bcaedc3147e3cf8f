"""The command line of scripts/reference."""

import argparse
import sys
from pathlib import Path

from . import corpus, fake_gpu, fossilize, installation, measurement, mesa, spirv, validation


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description="Runs Mesa's Intel compiler and Intel's tools without a GPU.")
    commands = parser.add_subparsers(dest="command", required=True)
    target = argparse.ArgumentParser(add_help=False)
    target.add_argument("--target", choices=mesa.TARGETS, default="tgl")
    inputs = argparse.ArgumentParser(add_help=False, parents=[target])
    inputs.add_argument("paths", type=Path, nargs="+")
    pipelines = argparse.ArgumentParser(add_help=False, parents=[inputs])
    pipelines.add_argument("--link", action="store_true", help="link files whose names differ only in the stage")

    commands.add_parser("setup", help="unpack the tools, and print the directory to put on PATH")
    command = commands.add_parser("corpus", help="build the shader sets or add one, and print their directory")
    command.add_argument("name", nargs="?")
    command.add_argument("source", type=Path, nargs="?", help="a git repository, a program or a directory of sources")
    command.add_argument("subdirectories", nargs="*", help="take the modules and disassemblies below these only")
    command.add_argument("--into", type=Path, default=installation.CORPUS)
    command = commands.add_parser("held-out", help="copy the third of a set that must not be used for tuning")
    command.add_argument("source", type=Path)
    command.add_argument("destination", type=Path)
    commands.add_parser("llama", parents=[target], help="capture llama.cpp's pipelines, and print their directory")
    command = commands.add_parser("unpack", help="write the graphics pipelines of Fossilize archives as SPIR-V")
    command.add_argument("archives", type=Path, nargs="+")
    command.add_argument("--into", type=Path, required=True)
    commands.add_parser("piglit", help="unpack piglit's tests, and print their directory")
    commands.add_parser("level-zero", help="unpack Intel's Level Zero driver, and print its directory")
    command = commands.add_parser("time", parents=[pipelines], help="time Mesa on SPIR-V modules")
    command.add_argument("-j", "--jobs", type=int, default=1)
    command.add_argument("--csv", type=Path, help="write each shader's time to this file")
    command = commands.add_parser("time-level-zero", help="time Intel's driver on OpenCL SPIR-V modules or zebins")
    command.add_argument("paths", type=Path, nargs="+")
    command.add_argument("--target", choices=fake_gpu.GPUS, default="tgl")
    command = commands.add_parser("stats", parents=[pipelines], help="print Mesa's code statistics as CSV")
    command.add_argument("--dump", type=Path, help="write Mesa's IR, listings and binaries to this directory")
    command = commands.add_parser("compare", help="compare two statistics files at equal SIMD width")
    command.add_argument("kiln", type=Path, nargs="+")
    command.add_argument("mesa", type=Path)
    command.add_argument("--held-out", action="store_true", help="compare only the held-out third")
    commands.add_parser("validate", parents=[inputs], help="run Mesa's instruction validator on .bin files")
    return parser


def list_pipelines(paths: list[Path], links: bool) -> mesa.Pipelines:
    files = spirv.list_modules(paths)
    return spirv.group_pipelines(files) if links else {file: [file] for file in files}


def main() -> None:
    parser = build_parser()
    args = parser.parse_args()
    if args.command not in ("setup", "compare", "held-out", "unpack") and not installation.READY_MARKER.exists():
        sys.exit("the tools are missing: run `scripts/reference setup`")
    match args.command:
        case "setup":
            print(installation.install_tools())
        case "corpus":
            if args.source:
                corpus.write_set(args.into / args.name, corpus.collect_modules(args.source, args.subdirectories))
            elif args.name:
                parser.error(f"the set {args.name} needs a source")
            else:
                corpus.build_default_sets()
            print(args.into)
        case "held-out":
            corpus.copy_held_out(args.source, args.destination)
        case "llama":
            print(corpus.capture_llama(args.target))
        case "unpack":
            for archive in args.archives:
                fossilize.unpack_archive(archive, args.into / archive.stem)
        case "piglit":
            print(installation.install_piglit())
        case "level-zero":
            print(installation.install_level_zero())
        case "time":
            measurement.print_times(list_pipelines(args.paths, args.link), args.target, args.jobs, args.csv)
        case "time-level-zero":
            fake_gpu.print_build_times(args.paths, args.target)
        case "stats":
            measurement.print_statistics(list_pipelines(args.paths, args.link), args.target, args.dump)
        case "compare":
            measurement.print_comparison(args.kiln, args.mesa, args.held_out)
        case "validate":
            sys.exit(0 if validation.validate_files(args.paths, args.target) else 1)
