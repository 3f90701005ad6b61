"""Build the page into dist/, serve it, or run the checks or the lab. Each sets up what it needs."""

import argparse
import contextlib
import subprocess
import sys
from pathlib import Path

from tools import ROOT, SetupError, browsers, environment, server

DIST = ROOT / "dist"
BENCHMARKS = ROOT / "tests" / "benchmarks"
CHECKS = (["ruff", "check"], ["ruff", "format", "--check"], ["mypy"], ["pytest"])


def build() -> None:
    environment.prepare("build")
    environment.run_python("-m", "tools.site", DIST)


def serve(port: int) -> None:
    build()
    try:
        host = server.serve(DIST, port)
    except OSError as error:
        raise SetupError(f"Cannot use port {port}: {error.strerror}. Try --port.") from error
    with host, contextlib.suppress(KeyboardInterrupt):
        print(f"Serving http://127.0.0.1:{host.server_port}/ (Ctrl-C stops it)", flush=True)
        host.serve_forever()


def test() -> None:
    environment.prepare("test")
    browsers.provide_chromium()
    browsers.provide_firefox()
    run_all([["-m", *check] for check in CHECKS])


def bench(names: list[str]) -> None:
    scripts = {path.stem: path for path in sorted(BENCHMARKS.glob("[!_]*.py"))}
    if unknown := [name for name in names if name not in scripts]:
        raise SetupError(f"No benchmark named {unknown[0]}. There are: {', '.join(scripts)}.")
    environment.prepare("bench")
    browsers.provide_chromium()
    run_all([[str(scripts[name])] for name in names or scripts])


def lab(names: list[str], save: bool) -> None:
    environment.prepare("build")
    run_all([["-m", "tools.lab", *names, *["--save"] * save]])


def run_all(commands: list[list[str]]) -> None:
    """Run every command, so that one failure does not hide the next."""
    failed = []
    for command in commands:
        title = Path(" ".join(command).removeprefix("-m ")).name
        print(f"== {title}", flush=True)
        try:
            environment.run_python(*command)
        except subprocess.CalledProcessError:
            failed.append(title)
    if failed:
        sys.exit(f"Failed: {', '.join(failed)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(dest="command")
    serving = commands.add_parser("serve", help="build, then serve dist/ on loopback")
    serving.add_argument("--port", type=int, default=8000)
    commands.add_parser("test", help="lint, types and every test, the browsers' included")
    benching = commands.add_parser("bench", help="run scripts in tests/benchmarks/")
    benching.add_argument("names", nargs="*", metavar="NAME", help="default: all of them")
    running = commands.add_parser("lab", help="run real programs against the stand-in")
    running.add_argument("names", nargs="*", metavar="NAME", help="default: all of them")
    running.add_argument("--save", action="store_true", help="renew tests/programs/")
    arguments = parser.parse_args()
    try:
        if arguments.command == "serve":
            serve(arguments.port)
        elif arguments.command == "test":
            test()
        elif arguments.command == "bench":
            bench(arguments.names)
        elif arguments.command == "lab":
            lab(arguments.names, arguments.save)
        else:
            build()
    except (SetupError, subprocess.CalledProcessError) as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
