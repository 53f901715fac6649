"""Lets pytest run from any directory. The tests find the library and the program in E2C_BUILD."""

import os
from pathlib import Path

import pytest

BUILD = Path(os.environ.get("E2C_BUILD", Path(__file__).parents[2] / "build")).resolve()
os.environ["E2C_BUILD"] = str(BUILD)


def pytest_sessionstart():
    for name in ("libe2c.so", "e2c"):
        if not (BUILD / name).exists():
            raise pytest.UsageError(f"{BUILD / name} is missing: run make first")
