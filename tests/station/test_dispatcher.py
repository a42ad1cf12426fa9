import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from lineglass.station.dispatcher import QUEUE_BYTES, Dispatcher
from lineglass.station.messages import NEVER_S
from lineglass_drivers.reasons import Reason
from tests.station.test_judge import found, taken

LARGE = np.broadcast_to(np.uint8(0), (QUEUE_BYTES // 4,))


def test_a_live_queue_is_bounded_in_bytes_and_files_are_never_dropped():
    live, files = Dispatcher(), Dispatcher()
    for frame in range(10):
        live.add(taken(frame, 0), LARGE)
        files.add(taken(frame, 0).model_copy(update={"expires_s": NEVER_S}), LARGE)
    assert [(answer.frame, answer.findings.reason) for answer in live.answers] == [(n, Reason.LOST) for n in range(6)]
    assert (list(files.assignments(1e6)), files.waiting) == ([], 10)


@given(
    st.lists(st.tuples(st.sampled_from(["add", "free", "done", "gone", "wait"]), st.sampled_from("abc")), max_size=80)
)
def test_every_frame_gets_one_answer_and_at_most_two_tries(steps):
    dispatcher, frames, now_s, tries = Dispatcher(), 0, 0.0, []
    for step, worker in steps:
        if step == "add":
            dispatcher.add(taken(frames, now_s), LARGE)
            frames += 1
        elif step == "free":
            dispatcher.worker_free(worker)
        elif step == "done" and worker in dispatcher.busy:
            dispatcher.worker_done(worker, found(dispatcher.busy[worker].taken.frame))
        elif step == "gone":
            dispatcher.worker_gone(worker)
        elif step == "wait":
            now_s += 0.3
        tries += [task.taken.frame for _, task in dispatcher.assignments(now_s)]
    for worker in list(dispatcher.busy):
        dispatcher.worker_gone(worker)
    assert not list(dispatcher.assignments(now_s + 10))
    assert sorted(answer.frame for answer in dispatcher.answers) == list(range(frames))
    assert all(tries.count(frame) <= 2 for frame in tries)
