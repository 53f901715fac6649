"""check.py [--slow] BUILD PAGE...: checks every block and link of the manual.

Each page gets a scratch directory that looks like a built checkout, with the library installed on
PATH and PKG_CONFIG_PATH. Its blocks are taken in order, by their language:

    c, cpp      A whole program or plug-in: built without warnings, then run or `e2c check`ed.
    sh          Run. Each command must exit with 0, or with 3: a limit that is not met is the
                right verdict on the few steps that a quick example can afford. A command that is
                meant to fail starts with `!`.
    ini, json   Read by e2c_config_read, or parsed.
    text        Output, which is not checked; likewise a block with no language.

Markers, on the lines above a block, change that:

    <!-- from: PATH -->   An excerpt, in any language. Its lines must follow each other in that
                          file, at any indentation. A line `...` or `/* ... */` skips some.
    <!-- file: NAME -->   Saved under that name, for later commands. Python needs this or `from`.
    <!-- slow -->         Run only with --slow. Otherwise a program is only built, and commands
                          are checked for their syntax, their make targets and their keys.
    <!-- installs -->     Commands that install system packages, which are never run here. They
                          are checked like slow ones, and .ci/run must install the same packages.
"""

import ctypes
import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import pages
import public_api

SOURCES = ["Makefile", "include", "lib", "examples", "tests", "docs", "e2c.pc.in"]
COMPILERS = {"c": "cc -std=c11", "cpp": "c++ -std=c++11"}
OUTSIDE_MAKE = {name: value for name, value in os.environ.items() if not name.startswith("MAKE")}
# The shell's own -e would stop at status 3, and overlook a line that fails on the left of &&.
PRELUDE = """set -o pipefail
judge() { [ "$1" = 0 ] || [ "$1" = 3 ] || exit "$1"; }
trap 'judge $?' ERR
trap 'last_status=$?; [ $LINENO = "$last_line" ] || judge $last_status; last_line=$LINENO' DEBUG
"""


class BlockError(Exception):
    pass


def expect(condition: object, complaint: str) -> None:
    if not condition:
        raise BlockError(complaint)


def check_excerpt(code: str, source: Path) -> None:
    def flush_left(text: str) -> str:
        return "".join(f"\n{line.strip()}" for line in text.strip().splitlines())

    expect(source.is_file(), f"{source} does not exist")
    rest = flush_left(source.read_text()) + "\n"
    for piece in re.split(r"^ *(?:\.\.\.|/\* \.\.\. \*/)$", code, flags=re.MULTILINE):
        lines = flush_left(piece)
        start = rest.find(lines + "\n")
        expect(start >= 0, f"{source} does not hold these lines:{lines}")
        rest = rest[start + len(lines) :]


def check_packages(commands: str) -> None:
    script = Path(".ci/run").read_text()
    arguments = " ".join(re.findall(r"apt(?:-get)? install ([^&;#'\"\n]*)", commands)).split()
    packages = {word for word in arguments if not word.startswith("-")}
    untested = packages - set(re.findall(r"[\w.+-]+", script))
    expect(not untested, f".ci/run does not install {sorted(untested)}")
    if re.search(r"\bmake\b[^&;#\n]* test(?![\w-])", commands):
        needed = set(re.findall(r'^test_packages="(.*)"', script, re.MULTILINE)[0].split())
        expect(needed <= packages, f"make test also needs {sorted(needed - packages)}")


def check_link(page: Path, target: str) -> None:
    path, _, anchor = target.partition("#")
    linked = page.parent / path if path else page
    expect(linked.exists(), f"{target} does not exist")
    if anchor and linked.suffix == ".md":
        expect(anchor in pages.anchors(linked), f"{linked} has no heading #{anchor}")


class Reader:
    """Someone who has built and installed the library, and follows one page."""

    def __init__(self, build: Path, prefix: Path, slow: bool) -> None:
        self.library = build.resolve() / "libe2c.so"
        self.slow = slow
        self.directory = Path(tempfile.mkdtemp(dir=prefix.parent))
        for name in SOURCES:
            (self.directory / name).symlink_to(Path(name).resolve())
        (self.directory / "build").symlink_to(build.resolve())
        self.environment = {
            **OUTSIDE_MAKE,
            "PATH": f"{prefix}/bin:{os.environ['PATH']}",
            "PKG_CONFIG_PATH": f"{prefix}/lib/pkgconfig",
            "CMAKE_PREFIX_PATH": str(prefix),
            "LD_LIBRARY_PATH": f"{prefix}/lib",
            # What a page installs, it installs in its own directory.
            "DESTDIR": str(self.directory / "stage"),
            "HOME": str(self.directory),
            "BUILD": "build",
        }

    def run(self, commands: str, *options: str) -> None:
        result = subprocess.run(
            ["bash", *options, "-c", f"{PRELUDE}{commands}\n:"],
            cwd=self.directory,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        expect(result.returncode == 0, f"exit status {result.returncode}\n{result.stdout[-2000:]}")

    def check_without_running(self, commands: str) -> None:
        self.run(commands, "-n")
        makefiles = [Path("Makefile"), *Path().glob("*/*/*.mk")]
        rules = "\n".join(makefile.read_text() for makefile in makefiles)
        targets = " ".join(re.findall(r"^([\w .-]+):(?!=)", rules, re.MULTILINE)).split()
        for arguments in re.findall(r"\bmake ([^&;|#'\"\n]*)", commands):
            for target in re.findall(r"(?<!\S)[a-z][a-z-]*(?!\S)", arguments):
                expect(target in targets, f"make has no target {target}")
        rows = public_api.options(self.library)
        keys = "|".join(re.escape(row["key"]).replace("NAME", r"[^.]+") for row in rows)
        for arguments in re.findall(r"\be2c (?:train|eval|sweep|check) ([^&;|#\n]*)", commands):
            for key in re.findall(r"(?<!\S)(\w[\w.-]*)=", arguments):
                expect(re.fullmatch(rf"{keys}|env\..+", key), f"{key} is not a key")

    def check_commands(self, block: pages.Block, runs: bool) -> None:
        commands = block.code.replace("\\\n", "")
        if "installs" in block.markers:
            check_packages(commands)
            self.check_without_running(commands)
            return
        system = re.search(r"\b(sudo|apt-get|apt) ", commands)
        expect(not system, "commands that change the system need <!-- installs -->")
        if runs:
            self.run(commands)
        else:
            self.check_without_running(commands)

    def check_program(self, block: pages.Block, runs: bool) -> None:
        is_plugin = not re.search(r"\bmain\(", block.code)
        whole = not is_plugin or "e2c_plugin_create" in block.code
        expect(whole, "this is no whole program: an excerpt needs <!-- from: PATH -->")
        source = f"sample{block.line}.{block.language}"
        (self.directory / source).write_text(block.code)
        self.run(
            f"{COMPILERS[block.language]} -Wall -Wextra -Werror {source} -o sample"
            f" {'-shared -fPIC' if is_plugin else ''} $(pkg-config --cflags --libs e2c) -lm"
        )
        if runs:
            self.run("e2c check ./sample" if is_plugin else "./sample")

    def check_config(self, code: str) -> None:
        path = self.directory / "sample.ini"
        path.write_text(code)
        library, config = ctypes.CDLL(str(self.library)), ctypes.c_void_p()
        library.e2c_error_message.restype = ctypes.c_char_p
        status = library.e2c_config_create(ctypes.byref(config))
        status = status or library.e2c_config_read(config, bytes(path))
        library.e2c_config_destroy(config)
        expect(status == 0, library.e2c_error_message().decode())

    def check(self, block: pages.Block) -> None:
        runs = self.slow or "slow" not in block.markers
        if "file" in block.markers:
            (self.directory / block.markers["file"]).write_text(block.code)
        if "from" in block.markers:
            check_excerpt(block.code, Path(block.markers["from"]))
        elif block.language in COMPILERS:
            self.check_program(block, runs)
        elif block.language == "sh":
            self.check_commands(block, runs)
        elif block.language == "ini":
            self.check_config(block.code)
        elif block.language == "json":
            json.loads(block.code)
        elif block.language not in ("", "text"):
            expect("file" in block.markers, f"a {block.language} block needs a from or file marker")


def faults(page: Path, reader: Reader) -> list[str]:
    checks = [(block.line, reader.check, [block]) for block in pages.blocks(page)]
    checks += [(line, check_link, [page, target]) for line, target in pages.links(page)]
    found = []
    for line, check, arguments in checks:
        try:
            check(*arguments)
        except (BlockError, json.JSONDecodeError) as error:
            found.append(f"{page}:{line}: {error}")
    return found


def install(build: Path, prefix: Path) -> None:
    settings = [f"BUILD={build}", f"PREFIX={prefix}", "DESTDIR=", "LDCONFIG=true"]
    subprocess.run(["make", "--silent", "install", *settings], env=OUTSIDE_MAKE, check=True)


def main(arguments: list[str]) -> int:
    build, *manual = (Path(argument) for argument in arguments if argument != "--slow")
    failed = False
    with tempfile.TemporaryDirectory() as scratch:
        prefix = Path(scratch, "prefix")
        install(build, prefix)
        for page in manual:
            found = faults(page, Reader(build, prefix, slow="--slow" in arguments))
            print("FAIL" if found else "ok  ", page, flush=True)
            print(*(f"{fault}\n" for fault in found), sep="", end="")
            failed = failed or bool(found)
    return failed


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
