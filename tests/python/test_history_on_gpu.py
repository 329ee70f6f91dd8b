"""Histories and explanations on the emulated GPU."""

from pathlib import Path

import pytest
from conftest import command, communities, emulated_gpu, sets


@pytest.mark.slow
@pytest.mark.parametrize("purpose", ["links", "recommendations", "features"])
def test_the_gpu_ranks_and_explains_a_history_as_the_cpu_does(purpose):
    communities()
    keys = {"model.purpose": purpose, "model.dimension": 16, "run.device": "cpu"}
    command("embed", "graph.txt", "-o", "e.h5", *sets(keys))
    Path("new.csv").write_text("source,target\nnew,7\nnew,12\nnew,40\n")

    def links_on(device):
        flags = ["--history=new.csv", "--top=3", "--explain", f"--device={device}"]
        lines = command("recommend", "e.h5", *flags, **emulated_gpu())[0].splitlines()
        return [line.split(",") for line in lines[1:]]

    expected = links_on("cpu")
    assert len(expected) == 3
    for (*link, score, because), on_cpu in zip(links_on("cuda"), expected, strict=True):
        assert [*link, because] == [*on_cpu[:3], on_cpu[4]]
        assert float(score) == pytest.approx(float(on_cpu[3]), rel=1e-4)
