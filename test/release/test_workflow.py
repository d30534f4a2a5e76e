"""The example for GitHub Actions is valid, and its jobs after `build` work with the wheel."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import yaml

ROOT = Path(__file__).parents[2]
WORKFLOW = ROOT / "examples/github-actions/kcheck.yml"


def test_actionlint_accepts_it():
    tools = ROOT / ".deps/actionlint/bin"
    subprocess.run(
        [tools / "actionlint", "-shellcheck", tools / "shellcheck", WORKFLOW], check=True
    )


def run_job(job, folder, artifacts, values):
    """Runs the shell steps, and moves files as the actions would. Returns the last shell step."""
    workspace, paths = folder / "workspace", folder / "paths"
    workspace.mkdir(parents=True)
    paths.touch()

    def expand(text):
        return re.sub(r"\$\{\{ (\S+) \}\}", lambda match: str(values[match[1]]), text)

    done = None
    for step in job["steps"]:
        action, inputs = step.get("uses", "").partition("@")[0], step.get("with", {})
        if done and done.returncode and "!cancelled()" not in step.get("if", ""):
            continue
        if "run" in step:
            search = [*paths.read_text().split(), str(Path(sys.executable).parent), os.defpath]
            done = subprocess.run(
                ["bash", "-ec", expand(step["run"])],
                cwd=workspace,
                stdout=subprocess.PIPE,
                text=True,
                env={
                    "PATH": os.pathsep.join(search),
                    "HOME": folder,
                    "RUNNER_TEMP": folder,
                    "GITHUB_PATH": paths,
                    "PIP_NO_INDEX": "1",
                    "PIP_FIND_LINKS": ROOT / ".deps/cuda-wheels",
                },
            )
        elif action == "actions/checkout":
            for example in "downsample", "transpose":
                shutil.copytree(ROOT / "examples" / example, workspace / "kernels" / example)
        elif action == "actions/download-artifact":
            for name in [inputs["name"]] if "name" in inputs else artifacts:
                shutil.copy(artifacts[name], workspace)
        elif action == "actions/upload-artifact":
            [artifacts[expand(inputs["name"])]] = workspace.glob(expand(inputs["path"]))
        elif action == "github/codeql-action/upload-sarif":
            [artifacts["sarif"]] = workspace.glob(inputs["sarif_file"])
        else:
            assert action == "actions/cache"
    return done


def test_the_gate_fails_on_a_faulty_kernel(wheel, tmp_path):
    jobs = yaml.safe_load(WORKFLOW.read_text())["jobs"]
    artifacts = {jobs["build"]["steps"][-1]["with"]["name"]: wheel}
    shards = jobs["check"]["strategy"]["matrix"]["shard"]
    for shard in shards:
        values = {"matrix.shard": shard, "strategy.job-total": len(shards)}
        assert run_job(jobs["check"], tmp_path / str(shard), artifacts, values).returncode == 0

    gate = run_job(jobs["gate"], tmp_path / "gate", artifacts, {})
    assert gate.returncode == 1
    assert "::error file=kernels/downsample/faulty.cu,line=8" in gate.stdout
    assert "transpose" in artifacts["report"].read_text()
    [run] = json.loads(artifacts["sarif"].read_text())["runs"]
    places = {
        result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"]
        for result in run["results"]
    }
    assert places == {"kernels/downsample/faulty.cu"}
    shutil.rmtree(tmp_path)
