"""A model that was read before is reused only while its file stays the same."""

import time

import c7xsim
from c7xsim.readers.content import identify, read_model
from helpers import node, onnx_model, saved


def written(folder, side):
    return saved(folder, onnx_model([node("Relu", "x", "y")], {"x": (1, 3, side, side)}, ["y"]))


def test_a_file_rewritten_at_once_is_read_again(tmp_path):
    assert [c7xsim.simulate(written(tmp_path, side)).size for side in (16, 32, 48)] == [(16, 16), (32, 32), (48, 48)]


def test_a_settled_file_is_read_once_until_it_changes(tmp_path, monkeypatch):
    later_ns = time.time_ns() + 60 * 10**9
    monkeypatch.setattr(time, "time_ns", lambda: later_ns)
    path = written(tmp_path, 16)
    assert read_model(identify(path)) is read_model(identify(path))
    assert c7xsim.simulate(written(tmp_path, 1024)).size == (1024, 1024)
