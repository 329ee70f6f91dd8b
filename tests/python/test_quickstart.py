"""How tools/quickstart configures the build, with stand-ins for the programs that it calls."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
from conftest import SOURCE

NO_DRIVER = "echo 'NVIDIA-SMI has failed' ; exit 9"


def configure(smi, *flags):
    """What it said, and its arguments to CMake, at which it is stopped."""
    Path("tools").mkdir()
    shutil.copy(SOURCE / "tools/quickstart", "tools")
    scripts = {
        "install-packages": "",
        "nvidia-smi": smi,
        "nvcc": "",
        "cmake": "echo $* >given; false",
    }
    for name, script in scripts.items():
        Path("tools", name).write_text(f"#!/bin/sh\n{script}\n")
        Path("tools", name).chmod(0o755)
    environment = os.environ | {"PATH": f"{Path('tools').absolute()}:{os.environ['PATH']}"}
    done = subprocess.run(
        ["tools/quickstart", *flags], env=environment, capture_output=True, text=True
    )
    return done.stdout, Path("given").read_text()


@pytest.mark.skipif(Path("/dev/nvidiactl").exists(), reason="this machine has a GPU")
def test_without_a_gpu_it_leaves_cuda_out_and_says_so():
    said, arguments = configure(NO_DRIVER)
    assert "-DEDGESTEP_CUDA=OFF" in arguments and "--cuda builds it" in said


def test_it_builds_for_the_cards_that_are_present():
    said, arguments = configure("printf '9.0\\n8.6\\n9.0\\n'")
    assert "-DEDGESTEP_CUDA_CARDS=86;90 " in arguments and "sm_86, sm_90" in said


def test_on_request_it_builds_for_every_card():
    said, arguments = configure(NO_DRIVER, "--cuda")
    assert "EDGESTEP_CUDA" not in arguments and "for every card" in said
