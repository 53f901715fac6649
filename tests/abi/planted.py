"""planted.py LIBRARY: shows that the ABI check fails on breaks, and passes on allowed growth.

Each change is planted in a copy of the frozen headers. In place of a whole library, abidiff gets
one with an empty body for each of their functions.
"""

import shutil
import sys
import tempfile
from pathlib import Path

import abi
import public_api

LAST_FIELD = "} e2c_limit;"
VERSION = "E2C_API const char *e2c_version(void);"
APPEND = (LAST_FIELD, "uint64_t later;" + LAST_FIELD)
RETYPE = ("double threshold;", "int64_t threshold;")
BOTH = {"abidiff", "asserts"}

# What is planted, the replacements that plant it, and the checks that must object.
CHANGES = [
    ("no change", [], set()),
    ("an appended field", [APPEND], set()),
    ("a new function", [(VERSION, VERSION + "\nE2C_API int e2c_later(void);")], set()),
    ("a removed function", [(VERSION, "")], {"abidiff"}),
    ("a new parameter", [("e2c_version(void)", "e2c_version(int form)")], BOTH),
    ("an inserted field", [("double threshold;", "double x, threshold;")], BOTH),
    ("a field of another type", [RETYPE], BOTH),
    ("the same, with an appended field", [RETYPE, APPEND], BOTH),
    ("a changed callback", [("(*release)(void *user)", "(*release)(int user)")], BOTH),
    ("padding", [(LAST_FIELD, "uint32_t later;" + LAST_FIELD)], {"asserts"}),
    ("a renumbered status", [("E2C_ERROR_IO = 4", "E2C_ERROR_IO = 40")], BOTH),
]


def plant(include, replacements):
    shutil.copytree(abi.BASELINE / "e2c", include / "e2c")
    for old, new in replacements:
        (header,) = (path for path in include.glob("e2c/*.h") if old in path.read_text())
        header.write_text(header.read_text().replace(old, new))


def empty_library(include):
    source, library = include.parent / "empty.c", include.parent / "libe2c.so.1"
    bodies = "".join(f"{prototype} {{}}\n" for prototype in public_api.prototypes(include))
    source.write_text(f"#include <e2c/e2c.h>\n{bodies}")
    script = "-Wl,-soname,libe2c.so.1,--version-script,lib/package/e2c.map"
    abi.output(
        *abi.CC, "-g", "-w", "-shared", "-fPIC", script, f"-I{include}", source, "-o", library
    )
    return library


def objections(replacements):
    with tempfile.TemporaryDirectory() as scratch:
        include = Path(scratch, "include")
        plant(include, replacements)
        breaks = {
            "abidiff": abi.binary_breaks(empty_library(include)),
            "asserts": abi.header_breaks(include),
        }
    return {check for check, text in breaks.items() if text}


def main(library):
    for name, replacements, expected in CHANGES:
        found = objections(replacements)
        if not (expected <= found if expected else not found):
            sys.exit(f"FAIL {name}: refused by {sorted(found)}, not by {sorted(expected)}")
        print(f"ok   {name}: {'refused' if found else 'allowed'}")
    keys = abi.keys(library)
    if abi.key_breaks([*keys, "later"]) or not abi.key_breaks([k for k in keys if k != "steps"]):
        sys.exit("FAIL a new key must be allowed, and a removed one refused")
    print("ok   a new key: allowed; a removed key: refused")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
