import pytest

from robot_kinematics.view.dead_man import TIMEOUT, DeadMan


class Page:
    """A page that has just pressed "jog"."""

    def __init__(self):
        self.now = 100.0
        self.dead_man = DeadMan(lambda: self.now)
        assert self.answer("1 jog") == "jog"

    def answer(self, text, age=0.0, page="a"):
        self.dead_man.hear(page, f"{self.now - age} {text}")
        return self.dead_man.held()


def test_a_press_lasts_while_it_is_answered():
    page = Page()
    for _ in range(10):
        page.now += 0.9 * TIMEOUT
        assert page.answer("1 jog") == "jog"
    assert page.answer("2 ") == ""


@pytest.mark.parametrize("asked_meanwhile", [True, False])
def test_after_a_silence_only_a_new_press_counts(asked_meanwhile):
    page = Page()
    page.now += 1.1 * TIMEOUT
    assert not (asked_meanwhile and page.dead_man.held())
    assert page.answer("1 jog") == ""
    assert page.answer("2 jog") == "jog"


@pytest.mark.parametrize("age", [1.1 * TIMEOUT, -1.0, float("nan"), -float("inf")])
def test_a_press_that_was_held_up_on_the_way_never_counts(age):
    page = Page()
    assert page.answer("2 move", age) == ""
    assert page.answer("2 move") == ""


@pytest.mark.parametrize(
    "answer", ["", "jog", b"\xff", "now 1 jog", "100 1 jog more", "100 1 move"]
)
def test_nonsense_ends_a_press(answer):
    page = Page()
    page.dead_man.hear("a", answer)
    assert page.answer("1 jog") == ""


def test_a_press_that_the_server_ended_stays_ended():
    page = Page()
    page.dead_man.end()
    assert page.answer("1 jog") == ""


def test_a_closed_page_holds_nothing():
    page = Page()
    page.dead_man.forget("a")
    assert page.dead_man.held() == ""


def test_a_second_page_may_watch_but_not_press():
    page = Page()
    assert page.answer("0 ", page="b") == "jog"
    assert page.answer("1 move", page="b") == ""
    assert page.answer("2 ", page="b") == page.answer("1 jog") == ""
