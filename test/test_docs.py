"""The manual's examples run, and its links lead somewhere."""

import re
import runpy
from pathlib import Path

import pytest

import robot_kinematics as rk

ROOT = Path(__file__).resolve().parents[1]
PAGES = {path.name: path for path in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]}
TEXTS = {name: path.read_text(encoding="utf-8") for name, path in sorted(PAGES.items())}
BLOCK = re.compile(r"^```python\n(.*?)^```", re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize("page", [name for name, text in TEXTS.items() if BLOCK.search(text)])
def test_examples_run(page, tmp_path, monkeypatch):
    """A page's blocks share one namespace. One that needs nodes must quote a tested example."""
    monkeypatch.chdir(tmp_path)
    Path("my_arm.urdf").write_text(rk.to_urdf(rk.load("ur5e")))
    namespace = {}
    for block in BLOCK.findall(TEXTS[page]):
        if "rclpy" in block:
            assert any(block in path.read_text() for path in ROOT.glob("examples/*.py"))
            continue
        try:
            exec(compile(block, page, "exec"), namespace)
        except rk.KinematicsError as error:
            if isinstance(error.__cause__, ImportError):
                pytest.skip(str(error))
            raise


@pytest.mark.parametrize("page", TEXTS)
def test_links_lead_to_files_and_headings(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", TEXTS[page], flags=re.DOTALL)
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)", prose):
        path = PAGES[page].parent / (target or page)
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8").lower(), re.M)
            anchors = [re.sub(r"[^\w -]", "", text).replace(" ", "-") for text in headings]
            assert anchor in anchors, f"{target}#{anchor}"


@pytest.mark.parametrize("page", ["api.md", "nodes.md"])
def test_the_reference_matches_the_declarations(page):
    if page == "nodes.md":
        pytest.importorskip("rclpy")
    text_of = runpy.run_path(str(ROOT / "docs" / "generate.py"))["text_of"]
    assert TEXTS[page] == text_of(page), "run: scripts/python docs/generate.py"
