import shutil
import subprocess
import sys
from pathlib import Path

import derivations

PREVIEW_SCRIPT = """
import os, time
from pathlib import Path
from markdown import markdown

def render_page():
    return markdown("@proof mse-split", extensions=["derivations.publish"])

assert "Edited" not in render_page()
proof = Path("derivations/mse.py")
proof.write_text(proof.read_text("utf-8").replace("Expand the square", "Edited"), "utf-8")
os.utime(proof, (time.time(), time.time()))
assert "Edited" in render_page()
"""


def test_extension_reloads_edited_proof_when_serving(tmp_path):
    shutil.copytree(Path(derivations.__file__).parent, tmp_path / "derivations")
    process = subprocess.run(
        [sys.executable, "-c", PREVIEW_SCRIPT, "serve"], cwd=tmp_path, capture_output=True, text=True
    )
    assert process.returncode == 0, process.stderr
