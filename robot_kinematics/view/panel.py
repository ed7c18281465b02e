"""The page's controls. Text from a model or a node goes through `Note`, which escapes it."""

import html
from collections.abc import Callable
from typing import Any

from .jobs import Jobs


class Note:
    """A paragraph. `look` is "", "problem", or "stale", which also greys the picture."""

    def __init__(self, gui: Any, text: str = "") -> None:
        self._handle = gui.add_html("")
        self.say(text)

    def say(self, text: object, look: str = "") -> None:
        self.text = f"{text!s:.1500}".encode(errors="replace").decode()
        content = f'<div class="note {look}">{html.escape(self.text)}</div>'
        if content != self._handle.content:
            self._handle.content = content

    def complain(self, error: object) -> None:
        self.say(error, "problem")


class Panel:
    """Its callbacks run on the thread that calls `jobs.finish`."""

    def __init__(self, gui: Any, jobs: Jobs) -> None:
        self.gui, self._jobs = gui, jobs

    def button(self, label: str, act: Callable[[], None], **options: Any) -> Any:
        button = self.gui.add_button(label, **options)
        button.on_click(self._relay(act))
        return button

    def watch(self, control: Any, act: Callable[[], None]) -> Any:
        """Call `act` when a user changes `control`, which is returned."""
        control.on_update(self._relay(act))
        return control

    def hold_button(self, label: str, name: str) -> None:
        """While it is held, the server's `dead_man` gives `name`."""
        self.gui.add_html(f'<button data-hold="{name}" tabindex="-1">{label}</button>')

    def _relay(self, act: Callable[[], None]) -> Any:
        async def relay(event: Any) -> None:
            if event.client is not None:
                self._jobs.post(act)

        return relay
