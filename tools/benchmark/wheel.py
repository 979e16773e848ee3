"""Makes `import hoist` find a freshly built and installed wheel, as a user would have it."""

import atexit
import shutil
import sys
import tempfile
from pathlib import Path

from tools.benchmark.harness import ROOT, run


def install() -> Path:
    """Returns the folder that it was installed into, which lasts as long as the process."""
    folder = Path(tempfile.mkdtemp())
    atexit.register(shutil.rmtree, folder)
    site = folder / "site"
    run(sys.executable, ROOT / "packaging/hoist_packages.py", "wheel", folder)
    run(
        sys.executable,
        "-m",
        "pip",
        "install",
        "--no-index",
        "--target",
        site,
        *folder.glob("*.whl"),
    )
    sys.path.insert(0, str(site))
    return site
