"""A kind of evidence that the product has never seen, added as the files in new_kind/ and with no edit."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pyinfer

STEPS = "Name;From;Updated;Next\nboth;A=1, B=1;C;1\none;A=1, B=0;C;0\n"


def test_six_files_add_a_kind_to_every_job(tmp_path):
    package = tmp_path / "pyinfer"
    shutil.copytree(pyinfer.__path__[0], package, ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copytree(Path(__file__).parent / "new_kind" / "pyinfer", package, dirs_exist_ok=True)
    (tmp_path / "g.sif").write_text("A 1 C\nB 1 C\n")
    (tmp_path / "steps.csv").write_text(STEPS)
    (tmp_path / "against.csv").write_text("name,A,B,C\nrest,1,0,1\n")

    def run(*arguments):
        command, environment = [sys.executable, "-m", "pyinfer", *arguments, "--json"], os.environ | {"PYTHONPATH": ""}
        return subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)

    def fields(*arguments):
        done = run(*arguments)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    assert {model["C"] for model in fields("enumerate", "g.sif", "steps.csv")["models"]} == {"B", "A & B"}
    assert fields("explain", "g.sif", "steps.csv", "against.csv")["conflicts"][0]["rows"] == ["rest", "one"]
    found = fields("infer", "g.sif", "steps.csv", "--method", "genetic", "--effort", "0.01", "--out", "r")
    assert found["fits"] and "both" in (tmp_path / "r" / "report.html").read_text()
    assert fields("score", "r/model.bnet", "steps.csv", "against.csv")["max_score"] == 3

    (package / "heuristics" / "objectives" / "steps.py").unlink()
    refused = run("infer", "g.sif", "steps.csv", "--method", "genetic", "--out", "again")
    assert refused.returncode == 2 and "does not take single updates" in refused.stderr
    (package / "asp" / "evidence" / "steps.py").unlink()
    assert "does not take single updates" in run("enumerate", "g.sif", "steps.csv").stderr
