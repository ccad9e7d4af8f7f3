"""The event queue, and the processes that wait in it."""

import subprocess
import sys

from c7xsim.engine.clock import Event, EventQueue, resume


def test_calls_are_made_by_time_and_then_in_the_order_given():
    events = EventQueue()
    calls = []
    for name, cycles in (("late", 5), ("first", 2), ("second", 2)):
        events.after(cycles, lambda name=name: calls.append((name, events.now)))
    events.after(3, lambda: events.after(4, lambda: calls.append(("nested", events.now))))
    events.run()
    assert calls == [("first", 2), ("second", 2), ("late", 5), ("nested", 7)]


def test_an_event_wakes_all_who_wait_and_holds_up_nobody_afterwards():
    event = Event()
    passed = []

    def process(name):
        yield event
        passed.append(name)

    resume(process("first"))
    resume(process("second"))
    assert passed == []
    event.succeed()
    resume(process("late"))
    assert passed == ["first", "second", "late"]


def test_one_call_is_simulated_without_importing_simpy():
    script = "import sys, c7xsim; c7xsim.simulate('resnet18'); sys.exit('simpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
