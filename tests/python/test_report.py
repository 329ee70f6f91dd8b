"""report.html, in headless Chromium."""

import html
import re
import shutil
import subprocess
import time
from pathlib import Path

import edgestep
import pytest
from conftest import BUILD, command, communities, embed, train_network, write_jets

pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="Chromium is not installed")
MARKUP = "</script><img src=x onerror=document.title='run'>"


def rendered(then=""):
    """The page's elements, once it has been drawn and `then` has run."""
    page = Path("page.html")
    page.write_text(
        Path("run/report.html").read_text()
        + f"<script>setTimeout(() => {{ {then} }}, 500)</script>"
    )
    options = [
        "--headless",
        "--no-sandbox",
        "--disable-background-networking",
        "--enable-logging=stderr",
        "--user-data-dir=browser",
    ]
    options += ["--host-resolver-rules=MAP * ~NOTFOUND", "--virtual-time-budget=1000", "--dump-dom"]
    done = subprocess.run(
        ["chromium", *options, page.absolute().as_uri()], capture_output=True, text=True, check=True
    )
    assert "CONSOLE" not in done.stderr
    return re.sub(r"<(script|style).*?</\1>", "", done.stdout, flags=re.DOTALL)


def cards(page):
    return re.findall(r'<section id="(\w+)"', page)


def test_embeddings_show_their_figures_and_ids_stay_text():
    edges = communities()
    Path("graph.txt").write_text("".join(f"{MARKUP}{u}\t{MARKUP}{v}\n" for u, v in edges))
    Path("labels.txt").write_text("".join(f"{MARKUP}{i}\t<b>{i % 3}\n" for i in range(120)))
    evaluate = {"links": {"holdout": 0.1}, "labels": "labels.txt"}
    metrics = edgestep.train(
        {
            "data.edges": "graph.txt",
            "model.kind": "watch_your_step",
            "evaluate": evaluate,
            "run.output": "run",
        }
    )

    page = rendered(
        "document.querySelector('#map circle').dispatchEvent(new MouseEvent('mouseover'))"
    )
    assert cards(page) == ["loss", "roc", "map", "attention", "time", "memory", "settings"]
    assert f"<b>{100 * metrics['link_auc']:.1f}%</b>" in page
    assert len(re.findall(r"<circle", page)) == 120
    assert len(set(re.findall(r'<circle[^>]*fill="([^"]+)"', page))) == 3
    assert html.escape(f"{MARKUP}0: <b>0", quote=False) in page
    assert "<img" not in page
    assert "NaN" not in page


def test_each_figure_stands_beside_its_baseline_and_a_loss_is_marked():
    communities()
    keys = {"evaluate.links.holdout": 0.1, "evaluate.labels": "labels.txt", "train.epochs": 1}
    metrics, _ = embed("graph.txt", keys | {"train.learning_rate": 1e-9, "model.start": "random"})
    page = rendered()
    for key in ("link_auc", "matched_auc", "link_recall", "probe_few_labels", "cluster_nmi"):
        baseline = metrics["strongest_baselines"][key]
        assert re.search(
            f'<b>{100 * metrics[key]:.1f}%</b><span>[^<]*</span><span class="baseline wins">'
            f"the baseline wins with {100 * baseline['value']:.1f}%, by {baseline['name']}<",
            page,
        ), key


def test_a_classifier_shows_its_confusion_matrix():
    command("generate", "events", "-o", "g.h5", "--events", 30, "--min-hits", 8, "--max-hits", 9)
    data = {
        "files": "g.h5",
        "offsets": "event_hits_index",
        "features": "hit_charge",
        "labels": "labels",
    }
    edgestep.train({"data": data, "graph.k": 3, "model.kind": "edge_conv", "run.output": "run"})
    page = rendered()
    assert cards(page) == ["loss", "accuracy", "roc", "confusion", "time", "memory", "settings"]
    counts = re.findall(
        r">(\d+)</td>", page[page.index('id="confusion"') : page.index('id="time"')]
    )
    assert (len(counts), sum(map(int, counts))) == (9, 6)


def test_each_named_output_has_its_own_figures_and_cards():
    write_jets(count=50)
    outputs = [
        {"name": "kind", "labels": "label"},
        {"name": "way", "targets": ["axis"], "loss": "von_mises_fisher"},
        {"name": "fast", "targets": [{"formula": "pt > 200"}], "loss": "binary"},
    ]
    own = train_network({"data.outputs": outputs}).metrics["outputs"]
    page = rendered()
    assert re.findall(r'<section id="(\w+-[\w-]+)"', page) == [
        *("kind-loss", "kind-accuracy", "kind-roc", "kind-confusion"),
        *("way-loss", "way-angle", "way-target-0", "way-target-1", "way-target-2"),
        *("fast-loss", "fast-accuracy", "fast-roc"),
    ]
    baseline = own["kind"]["baseline"]
    verdict = "the baseline wins with" if baseline["wins"] else "baseline"
    assert f">{verdict} {100 * baseline['test_accuracy']:.1f}%, by a linear model<" in page
    assert f"<b>{100 * own['fast']['test_auc']:.1f}%</b><span>fast: test AUC" in page
    assert "NaN" not in page


def test_it_is_refreshed_while_the_run_goes_on():
    communities(3000)
    Path("c.yaml").write_text(
        "data: {edges: graph.txt}\nmodel: {kind: watch_your_step}\n"
        "train: {epochs: 1e9}\nrun: {output: run, threads: 1}"
    )
    with subprocess.Popen([BUILD / "edgestep", "train", "c.yaml"]) as process:
        try:
            while process.poll() is None and not list(Path("run/tensorboard").glob("*")):
                time.sleep(0.05)
            page = rendered()
        finally:
            process.terminate()
    assert "running · 3,000 nodes" in page
    assert "<polyline" in page
    assert '"status":"stopped"' in Path("run/report.html").read_text()


def test_a_regression_plots_its_predictions_and_nodes_show_their_iou():
    write_jets(count=50)
    targets = {"data.targets": [{"dataset": "energy", "name": MARKUP}, "pt"]}
    train_network(targets)
    sections = r'<section id="(\w*mae|target-\d)"'
    assert re.findall(sections, rendered()) == ["relative_mae", "target-0", "target-1"]
    metrics, _ = train_network(targets | {"evaluate.same_unit": True})
    page = rendered()
    assert re.findall(sections, page) == ["mae", "target-0", "target-1"]
    assert len(re.findall(r"<circle", page)) == 2 * metrics["graphs"]["test"]
    assert f"<b>{metrics['test_mae']:.3g}</b>" in page
    assert "<img" not in page
    metrics, _ = train_network({"data.labels": "part", "data.per_node": True})
    assert f"<b>{100 * metrics['test_mean_iou']:.1f}%</b><span>test mean IoU" in rendered()
