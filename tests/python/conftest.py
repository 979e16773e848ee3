"""Installs the wheel into a scratch folder, so that the tests meet what users get."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from tools.benchmark.harness import ROOT

os.environ.setdefault("JAX_PLATFORMS", "cpu")
os.environ["JAX_NUM_CPU_DEVICES"] = "8"

_folder = tempfile.TemporaryDirectory()
_site = Path(_folder.name, "site")
subprocess.run(
    [sys.executable, ROOT / "packaging/hoist_packages.py", "wheel", _folder.name],
    check=True,
    capture_output=True,
)
subprocess.run(
    [
        sys.executable,
        "-m",
        "pip",
        "install",
        "-q",
        "--no-index",
        "--target",
        _site,
        *Path(_folder.name).glob("*.whl"),
    ],
    check=True,
    capture_output=True,
)
sys.path.insert(0, str(_site))
os.environ["HOIST_SITE"] = str(_site)
