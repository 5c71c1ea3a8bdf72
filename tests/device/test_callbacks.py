import threading

from iriscap.device.callbacks import MOST_UNFINISHED, Callbacks


def test_a_callback_gets_the_event_only_if_it_needs_one():
    callbacks, heard = Callbacks(), []
    for callback in (heard.append, lambda: heard.append("bare"), lambda seconds=1: heard.append(seconds)):
        callbacks.call(callback, "event")
        callbacks.join(30)
    assert heard == ["event", "bare", 1]


def test_a_dead_callback_takes_few_threads_and_holds_up_no_other(caplog):
    callbacks, never, entered, heard = Callbacks(), threading.Event(), [], threading.Event()

    def dead():
        entered.append(True)
        never.wait()

    for _ in range(100):
        callbacks.call(dead, None)
    callbacks.call(lambda: 1 / 0, None)
    callbacks.call(heard.set, None)
    assert heard.wait(30)
    never.set()
    callbacks.join(30)
    assert len(entered) == MOST_UNFINISHED
    assert "never returns" in caplog.text and "ZeroDivisionError" in caplog.text
