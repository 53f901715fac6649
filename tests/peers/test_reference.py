"""PyTorch still gives the figures that tests/train/test_reference.c holds the library against."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

REFERENCE = Path(__file__).resolve().parents[1] / "train" / "reference"


def test_the_script_reproduces_its_fixture():
    printed = subprocess.check_output([sys.executable, "-B", REFERENCE / "fixture.py"], text=True)
    kept = (REFERENCE / "fixture.json").read_text()
    close = json.loads(kept, parse_float=lambda text: pytest.approx(float(text), abs=1e-6))
    assert json.loads(printed) == close
