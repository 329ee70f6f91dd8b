import re

from conftest import SOURCE


def test_a_folder_includes_only_lower_ones():
    drawing = (SOURCE / "docs/architecture.md").read_text().split("```")[1].splitlines()[1:]
    depth = {folder: i for i, line in enumerate(drawing) for folder in line.split()}
    assert depth.keys() == {path.name for path in (SOURCE / "src").iterdir() if path.is_dir()}
    for folder in depth:
        for file in (SOURCE / "src" / folder).rglob("*.[ch]*"):
            included = set(re.findall(r'#include "(\w+)/', file.read_text())) & depth.keys()
            assert all(depth[other] > depth[folder] for other in included - {folder}), file
