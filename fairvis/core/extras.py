"""How to install an optional dependency into the environment that FairVis is running in."""

import shlex
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

from fairvis.core.errors import InputError


def install_command(extra: str) -> str:
    """It works from any folder. A bare `pip` would often belong to another Python."""
    script, wanted = Path(sys.prefix).parent / "run.py", f"fairvis[{extra}]"
    if (
        Path(sys.prefix).name == ".venv"
        and script.with_name("fairvis").is_dir()
        and script.exists()
    ):
        words = [sys.executable, str(script), "install", extra]
    elif find_spec("pip"):
        words = [sys.executable, "-m", "pip", "install", wanted]
    else:
        words = [shutil.which("uv") or "uv", "pip", "install", "--python", sys.executable, wanted]
    return subprocess.list2cmdline(words) if sys.platform == "win32" else shlex.join(words)


def missing_extra(what: str, extra: str) -> InputError:
    """The command comes last, so that nothing is copied with it."""
    return InputError(
        f"{what} needs the “{extra}” extra. Install it with: {install_command(extra)}"
    )
