"""The pacing of answers, on a clock of the test's own."""

from collections import deque
from types import SimpleNamespace

import numpy as np
import pytest

pytest.importorskip("rclpy")

from robot_kinematics.ros.core import request_queue

TICK = 1e-4  # s, which is also what an answer takes


def answer_times(monkeypatch, sent, busy_until=0.0, discovered_at=0.0):
    """When each of the requests sent at those times is answered."""
    clock, coming, answered = SimpleNamespace(now=busy_until), deque(sent), []
    monkeypatch.setattr(request_queue, "time", SimpleNamespace(monotonic=lambda: clock.now))

    def take(_):
        if not coming or coming[0] > clock.now:
            return None, None
        return None, SimpleNamespace(source_timestamp=round(1e9 * coming.popleft()))

    def send(*_):
        if clock.now < discovered_at:
            clock.now += 0.1
        else:
            answered.append(clock.now)

    service = SimpleNamespace(
        handle=SimpleNamespace(service_take_request=take),
        srv_type=SimpleNamespace(Request=None, Response=object),
        callback=lambda *_: None,
        send_response=send,
    )
    queue = request_queue.RequestQueue(service)
    while len(answered) < len(sent) and clock.now < 20:
        queue.take()
        if not queue.delay():
            queue.answer()
        clock.now += TICK
    return np.array(answered)


@pytest.mark.parametrize("period", [2e-5, 5e-5])
def test_a_client_that_keeps_ten_answers_can_read_a_burst(monkeypatch, period):
    sent = np.arange(200) * period
    answered = answer_times(monkeypatch, sent)
    assert (answered <= sent[-1]).sum() < 10  # while it is not reading
    paced = answered[answered > sent[-1]]
    assert (paced[10:] - paced[:-10]).min() > 0.02 and answered[-1] < 1


def test_streams_and_pairs_never_wait_and_a_backlog_is_soon_cleared(monkeypatch):
    stream = np.arange(500) * 0.001
    for sent in (stream, np.repeat(10 * stream[:50], 2)):
        assert (answer_times(monkeypatch, sent) - sent).max() < 3 * TICK
    assert (answer_times(monkeypatch, stream, busy_until=0.3) - stream)[350:].max() < 3 * TICK


@pytest.mark.parametrize("discovered_at", [0.2, 3.2])
def test_an_answer_to_a_client_that_was_not_yet_discovered_is_sent_again(
    monkeypatch, discovered_at
):
    (answered,) = answer_times(monkeypatch, [0.0], discovered_at=discovered_at)
    assert answered < discovered_at + 2.5
