import os
import subprocess
import sys
import zipfile
from pathlib import Path


def test_the_demo_runs_from_a_built_wheel(haggler_command, tmp_path):
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path],
        cwd=Path(__file__).parents[2],
        check=True,
    )
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(site := tmp_path / "site")
    outside = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(site)}}
    assert str(site) in subprocess.check_output(
        [sys.executable, "-c", "import indexer; print(indexer)"], text=True, **outside
    )
    done = haggler_command("demo", **outside)
    assert done.returncode == 0, done.stderr
    for shown in ("made-up listings", "Market value", "Buyer:", "Seller:"):
        assert shown in done.stdout
