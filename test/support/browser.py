"""A real Chromium on the view's page, and the view as a process."""

import contextlib
import re
import shutil
import signal
import subprocess
import sys
import time

import numpy as np
import pytest

import robot_kinematics as rk

PATIENCE = 120.0  # s
FLAGS = ["--disable-quic", "--disable-background-networking", "--enable-unsafe-swiftshader"]
# viser's own hook for tests gives the three.js scene and camera.
_SCENE = "window.__viserMutable"


@contextlib.contextmanager
def chromium():
    playwright = pytest.importorskip("playwright.sync_api")
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("there is no chromium on the PATH")
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=program, args=FLAGS)
        yield browser
        browser.close()


@contextlib.contextmanager
def view_process(*words, command="view"):
    """The process, with the `address` that it printed."""
    line = [sys.executable, "-m", "robot_kinematics.cli.main", command, *map(str, words)]
    with subprocess.Popen(line, stdout=subprocess.PIPE, text=True) as process:
        try:
            found = (re.search(r"http://\S+", said) for said in process.stdout)
            process.address = next(filter(None, found)).group()
            yield process
        finally:
            process.send_signal(signal.SIGINT)
            try:
                process.wait(30)
            finally:
                process.kill()


class Tab:
    """`requests` holds each address that the page asked for, and `errors` what went wrong in it."""

    def __init__(self, browser, address, size=(1200, 800), query="?fixedDpr=0.3"):
        self.page = page = browser.new_page(viewport={"width": size[0], "height": size[1]})
        self.requests, self.errors = [], []
        page.set_default_timeout(PATIENCE * 1e3)
        page.on("request", lambda request: self.requests.append(request.url))
        page.on("websocket", lambda socket: self.requests.append(socket.url))
        page.on("pageerror", lambda error: self.errors.append(str(error)))
        page.on("console", lambda line: line.type == "error" and self.errors.append(line.text))
        page.goto(address + query)

    def wait(self, condition, what):
        deadline = time.monotonic() + PATIENCE
        while not (value := condition()):
            assert time.monotonic() < deadline, f"no {what}; the page says {self.notes()}"
            self.page.wait_for_timeout(50)
        return value

    def notes(self):
        return "\n".join(self.page.locator(".note").all_inner_texts())

    def says(self, pattern):
        return self.wait(lambda: re.search(pattern, self.notes()), pattern)

    def click(self, label):
        self.page.get_by_role("button", name=label, exact=True).click()

    def press(self, name):
        """Put the mouse down on a button that must be held."""
        self.page.mouse.up()
        self.page.locator(f"[data-hold={name}]").hover()
        self.page.mouse.down()

    def greyed(self):
        return "grayscale" in self.page.evaluate(
            "getComputedStyle(document.querySelector('canvas')).filter"
        )

    def triangles(self):
        """In the meshes that show."""
        return self.page.evaluate(f"""() => {{
            let count = 0;
            {_SCENE}?.scene?.traverseVisible(o => count += o.geometry?.index?.count / 3 || 0);
            return count;
        }}""")

    def pixel(self, point):
        """Where a point in the root link's frame is on the screen."""
        return np.array(
            self.page.evaluate(
                f"""(point) => {{
            const {{camera, canvas, nodeRefFromName}} = {_SCENE};
            const p = nodeRefFromName[""].localToWorld(camera.position.clone().set(...point));
            const box = canvas.getBoundingClientRect();
            p.project(camera);
            return [box.x + (1 + p.x) / 2 * box.width, box.y + (1 - p.y) / 2 * box.height];
        }}""",
                list(map(float, point)),
            )
        )

    def drag_handle(self, arm, q, distance):
        """With the mouse, along the tool's z. Returns the pose that it should then have."""
        T, mouse = rk.forward_kinematics(arm, q), self.page.mouse
        start = T[:3, 3] + 0.16 * arm.length * T[:3, 2]
        self.says("singular value")
        self.page.screenshot()  # It waits for a frame to be drawn.
        mouse.move(*self.pixel(start))
        mouse.down()
        mouse.move(*self.pixel(start + distance * T[:3, 2]), steps=2)
        mouse.up()
        return T @ rk.transform((0, 0, distance))
