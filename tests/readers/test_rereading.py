"""A model that was read before is reused only while its file stays the same."""

import os
import time

import pytest

import c7xsim
from c7xsim.readers.content import identify, read_model
from helpers import node, onnx_model, saved


def written(folder, side):
    return saved(folder, onnx_model([node("Relu", "x", "y")], {"x": (1, 3, side, side)}, ["y"]))


def test_a_file_rewritten_at_once_is_read_again(tmp_path):
    assert [c7xsim.simulate(written(tmp_path, side)).size for side in (16, 32, 48)] == [(16, 16), (32, 32), (48, 48)]


def test_a_file_that_changed_just_now_is_not_remembered(tmp_path, monkeypatch):
    path = written(tmp_path, 16)
    monkeypatch.setattr(time, "time_ns", lambda: path.stat().st_ctime_ns)
    assert read_model(identify(path)) is not read_model(identify(path))


@pytest.fixture
def a_minute_later(monkeypatch):
    later_ns = time.time_ns() + 60 * 10**9
    monkeypatch.setattr(time, "time_ns", lambda: later_ns)


@pytest.mark.usefixtures("a_minute_later")
def test_a_settled_file_is_read_once_until_it_changes(tmp_path):
    path = written(tmp_path, 16)
    assert read_model(identify(path)) is read_model(identify(path))
    assert c7xsim.simulate(written(tmp_path, 1024)).size == (1024, 1024)


@pytest.mark.usefixtures("a_minute_later")
def test_a_file_is_read_again_when_its_folder_changes_as_its_weights_may_have_come(tmp_path):
    path = written(tmp_path, 16)
    first = read_model(identify(path))
    changed_ns = path.stat().st_ctime_ns + 10**9
    os.utime(tmp_path, ns=(changed_ns, changed_ns))
    assert read_model(identify(path)) is not first
