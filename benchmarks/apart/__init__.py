"""Peers that cannot share our environment. Each gets its own in `.tools/peers`, and runs as a script of this folder."""

import json
import os
import subprocess
import tempfile
import venv
from pathlib import Path
from typing import Any

import numpy as np

_REQUIREMENTS = {"autoprof": ["autoprof==1.3.4"], "astrophot": ["astrophot==0.18.0", "torch==2.13.0"]}
_ENVIRONMENTS = Path(__file__).parents[2] / ".tools" / "peers"


def run_apart(peer: str, **arrays: Any) -> Any:
    """The script finds the arrays in `given.npz`, and leaves its answer in `found.json`."""
    python = _ENVIRONMENTS / peer / "bin" / "python"
    if not python.exists():
        venv.create(_ENVIRONMENTS / peer, with_pip=True)
    subprocess.run([python, "-I", "-m", "pip", "install", "--quiet", *_REQUIREMENTS[peer]], check=True)
    with tempfile.TemporaryDirectory() as folder:
        np.savez(Path(folder, "given.npz"), **arrays)
        script, one_thread = Path(__file__).with_name(f"run_{peer}.py"), {"OMP_NUM_THREADS": "1"}
        subprocess.run(
            [python, "-I", script], cwd=folder, env=os.environ | one_thread, stdout=subprocess.DEVNULL, check=True
        )
        return json.loads(Path(folder, "found.json").read_text())
