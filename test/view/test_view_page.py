"""The view of a model, in a real browser."""

import io
import re
import signal
from urllib.parse import urlsplit
from xml.sax.saxutils import escape

import numpy as np
import pytest
from numpy.testing import assert_allclose
from support.browser import Tab, chromium, view_process
from support.jogging import UR_READY

import robot_kinematics as rk

pytest.importorskip("viser")
pytest.importorskip("coal")

UR = rk.load("ur5e")


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


def sliders(tab):
    values = tab.page.get_by_role("slider").all()
    return np.array([float(slider.get_attribute("aria-valuenow")) for slider in values])


def share_of(tab, colour):
    """Of the screenshot's pixels, those for which `colour(red, green, blue)` holds."""
    from imageio.v3 import imread

    pixels = imread(io.BytesIO(tab.page.screenshot())).astype(int)[:, :850]  # not the panel
    return colour(*pixels.transpose(2, 0, 1)[:3]).mean()


def test_drag_step_plan_and_go(browser, tmp_path):
    (tmp_path / "cell.yaml").write_text(
        "boxes: {post: {size: [0.1, 0.1, 0.6], xyz: [0, 0.5, 0.3]}}"
    )
    words = "ur5e", "--port", 0, "--obstacles", tmp_path / "cell.yaml", "--q", *UR_READY
    with view_process(*words) as view:
        tab = Tab(browser, view.address)
        tab.says("least clearance")
        tab.wait(lambda: share_of(tab, lambda r, g, b: (r > g + 8) & (g > b + 15)) > 0.003, "post")
        target = tab.drag_handle(UR, UR_READY, 0.1)
        tab.says("Branch 1 of 8")
        tab.click("Plan")
        tab.says(r"Planned: [\d.]+ s")
        tab.click("Play")
        tab.click("Next branch")
        tab.says("Branch 2 of 8")
        tab.click("Go there")
        tab.wait(lambda: abs(sliders(tab) - UR_READY).max() > 1, "other branch")
        assert_allclose(rk.forward_kinematics(UR, sliders(tab)), target, atol=0.01)

        tab.page.get_by_label("Collision shapes").check()
        tab.page.get_by_label("Frames").check()
        tab.wait(lambda: share_of(tab, lambda r, g, b: g > r + 40) > 0.005, "collision shapes")
        assert not tab.errors
        assert {urlsplit(url.removeprefix("blob:")).netloc for url in tab.requests} == {
            urlsplit(view.address).netloc
        }

        tab.wait(lambda: not tab.greyed(), "fresh picture")
        view.send_signal(signal.SIGINT)
        tab.wait(tab.greyed, "stale picture")
        assert tab.page.get_by_text("This picture is old").is_visible()
        assert view.wait(60) == 0
        tab.page.close()


def test_names_stay_text(browser, tmp_path):
    name = '<img id="x" src="x"> **b** {1+1} ../'
    quoted = escape(name, {'"': "&quot;"})
    urdf = rk.to_urdf(UR)
    for word in (UR.name, UR.tip, "elbow_joint", "forearm_link"):
        urdf = urdf.replace(f'"{word}"', f'"{quoted}{word}"')
    urdf = re.sub("<cylinder[^>]*>", f'<mesh filename="{quoted}.stl"/>', urdf, count=1)
    (tmp_path / "arm.urdf").write_text(urdf)
    with view_process(tmp_path / "arm.urdf", "--port", 0, "--q", 0, 0, 3, 0, 0, 0) as view:
        tab = Tab(browser, view.address)
        tab.page.get_by_label("Frames").check()
        for text in (f"{name}ur5e:", f"{name}elbow_joint is 8°", f"the mesh {name}.stl"):
            tab.says(re.escape(text))
        assert tab.page.get_by_text(f"{name}elbow_joint", exact=True).is_visible()
        assert not tab.page.locator("#x").count() and not tab.errors
        tab.page.close()
