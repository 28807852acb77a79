import re
import runpy

import cv2
import pytest

from scene_nodes.cli.main import build_parser
from tests.builders import ROOT, write_kitti_folder

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_the_reference_is_current():
    script = runpy.run_path(str(ROOT / "docs" / "make_reference.py"))
    assert script["PAGE"].read_text() == script["reference"]()


def test_every_link_leads_somewhere():
    links = [page.parent / link for page in PAGES for link in re.findall(r"\]\(([^)#]+)", page.read_text())]
    assert len(links) > 20 and [link for link in links if not link.exists()] == []


@pytest.mark.parametrize(
    "line", [line for page in PAGES for line in re.findall(r"^scene-nodes ([^#>|\n]*)", page.read_text(), re.M)]
)
def test_every_command_parses(line):
    assert callable(build_parser().parse_args(line.split()).command)


def test_the_python_examples_run(tmp_path, frames, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    write_kitti_folder(tmp_path / "drive", frames[:3])
    cv2.imwrite("street.jpg", frames[0].image)
    exec("".join(re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "python.md").read_text(), re.S)), {})
    assert "car" in capsys.readouterr().out


def test_the_scatat_example_puts_the_rough_feature_first(capsys):
    exec("".join(re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "scatat.md").read_text(), re.S)), {})
    assert re.match(r"\[\('rough', .*'fine'", capsys.readouterr().out)
