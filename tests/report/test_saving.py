"""--out replaces only what c7xsim wrote, and standard output may fail."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import c7xsim
from c7xsim.report.folder import check_writable, write_files
from c7xsim.results.csv_text import as_csv
from helpers import ROOT

RELEASED_OUTPUT = ROOT / "tests/released/output"
RUN = [sys.executable, "-m", "c7xsim", "run", "resnet18"]


@pytest.fixture(scope="module")
def failing():
    return c7xsim.check("mobilenet_v1", bits=32, size=32)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("report.html", "<p>mine</p>"),
        ("result.json", '{"schema": 1}'),
        ("result.json", "[]"),
        ("layers.csv", "name,type\r\nconv,mine\r\n"),
        ("layers.csv", ""),
    ],
)
def test_a_users_file_stops_the_save_before_anything_is_written(tmp_path, failing, name, text):
    (tmp_path / name).write_bytes(text.encode())
    with pytest.raises(c7xsim.InputError, match=f"{name}: c7xsim did not write"):
        failing.save(tmp_path)
    assert contents(tmp_path) == {name: text.encode()}


def test_its_own_files_are_replaced_until_the_user_edits_one(tmp_path):
    write_files(tmp_path, {"a.yaml": b"first"})
    write_files(tmp_path, {"b.yaml": b"other"})
    write_files(tmp_path, {"a.yaml": b"second"})
    assert (tmp_path / "a.yaml").read_bytes() == b"second"
    (tmp_path / "a.yaml").write_bytes(b"second, and a note")
    with pytest.raises(c7xsim.InputError, match="edited"):
        write_files(tmp_path, {"a.yaml": b"third"})


def test_a_link_is_the_users(tmp_path):
    write_files(tmp_path, {"a.csv": b"ours"})
    (tmp_path / "a.csv").rename(tmp_path / "kept.csv")
    (tmp_path / "a.csv").symlink_to(tmp_path / "kept.csv")
    with pytest.raises(c7xsim.InputError, match="did not write"):
        check_writable(tmp_path, ["a.csv"])


def test_only_its_own_outdated_trace_is_removed(tmp_path, failing):
    write_files(tmp_path / "ours", {"trace.json": b"{}"})
    (tmp_path / "theirs").mkdir()
    (tmp_path / "theirs/trace.json").write_text("{}")
    failing.save(tmp_path / "ours")
    failing.save(tmp_path / "theirs")
    assert not (tmp_path / "ours/trace.json").exists()
    assert (tmp_path / "theirs/trace.json").read_text() == "{}"


def test_an_outdated_file_that_was_edited_is_kept_even_if_it_looks_like_the_first_releases(tmp_path, failing):
    write_files(tmp_path, {"trace.json": b"{}"})
    shutil.copy(RELEASED_OUTPUT / "run/trace.json", tmp_path)
    for _ in range(2):
        failing.save(tmp_path)
        assert (tmp_path / "trace.json").exists()


@pytest.mark.parametrize("sample", sorted(RELEASED_OUTPUT.glob("*/*")), ids=lambda path: "/".join(path.parts[-2:]))
def test_a_file_of_the_first_release_is_replaced(tmp_path, sample):
    shutil.copy(sample, tmp_path)
    write_files(tmp_path, {sample.name: b"new"})
    assert (tmp_path / sample.name).read_bytes() == b"new"


@pytest.mark.parametrize("addition", ["# our board\n", "core:\n  clock_mhz: 1000\n"])
def test_a_fit_of_the_first_release_that_was_edited_is_kept(tmp_path, addition):
    (tmp_path / "am62a.yaml").write_text((RELEASED_OUTPUT / "calibrate/am62a.yaml").read_text() + addition)
    with pytest.raises(c7xsim.InputError, match="edited"):
        check_writable(tmp_path, ["am62a.yaml"])


def test_a_failed_write_leaves_the_earlier_files_whole(tmp_path):
    write_files(tmp_path, {"a.csv": b"first"})
    before = contents(tmp_path)
    (tmp_path / f".b.csv.{os.getpid()}.part").mkdir()
    with pytest.raises(c7xsim.InputError, match=r"b\.csv: cannot be written"):
        write_files(tmp_path, {"a.csv": b"second", "b.csv": b"new"})
    assert contents(tmp_path) == before


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="this system has no device that is always full")
def test_a_full_disk_is_a_plain_error():
    with Path("/dev/full").open("w") as full:
        done = subprocess.run(RUN, stdout=full, stderr=subprocess.PIPE, text=True)
    assert done.returncode == 2
    assert done.stderr == "Error: Standard output cannot be written: No space left on device.\n"


@pytest.mark.parametrize(("options", "status"), [([], 0), (["--json"], 0), (["--bits", "32"], 1)])
def test_a_closed_pipe_leaves_the_status_to_the_verdict(options, status):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run(RUN + options, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (status, b"")


@pytest.mark.parametrize("name", ["=1+1", "+1", "-1", "@SUM(A1)", " =1+1", "\t=1+1"])
def test_text_that_a_spreadsheet_would_run_is_quoted(name):
    assert as_csv([{"name": name, "change": -1}]).splitlines()[1] == f"'{name},-1"


OLD = {"model.onnx": b"old model", "config.yaml": b"old options"}
NEW = {"model.onnx": b"new model", "config.yaml": b"new options"}


@pytest.mark.parametrize("renames_done", range(4))
def test_ctrl_c_between_renames_leaves_no_mixture(tmp_path, monkeypatch, renames_done):
    write_files(tmp_path, OLD)
    real_replace = Path.replace
    calls = iter(range(99))

    def replace(draft, path):
        if next(calls) == renames_done:
            raise KeyboardInterrupt
        return real_replace(draft, path)

    monkeypatch.setattr(Path, "replace", replace)
    with pytest.raises(KeyboardInterrupt):
        write_files(tmp_path, NEW)
    assert contents(tmp_path).keys() == {".c7xsim.json", *NEW} and contents(tmp_path).items() >= NEW.items()
    check_writable(tmp_path, NEW)


@pytest.mark.parametrize("renames_done", range(4))
def test_the_next_run_can_use_the_folder_of_one_that_was_killed(tmp_path, renames_done):
    write_files(tmp_path, OLD)
    killed = f"""
import os, pathlib
from c7xsim.report.folder import write_files
calls = iter(range(99))
pathlib.Path.replace = lambda draft, path: os._exit(9) if next(calls) == {renames_done} else os.replace(draft, path)
write_files(pathlib.Path.cwd(), {NEW})
"""
    assert subprocess.run([sys.executable, "-c", killed], cwd=tmp_path).returncode == 9
    (tmp_path / ".model.onnx.mine.part").write_bytes(b"the user's")
    write_files(tmp_path, dict.fromkeys(OLD, b"third"))
    assert contents(tmp_path).keys() == {".c7xsim.json", ".model.onnx.mine.part", *OLD}
    assert (tmp_path / "config.yaml").read_bytes() == b"third"


def test_a_file_in_a_sub_folder_is_recorded_by_its_whole_name(tmp_path):
    write_files(tmp_path, {"models/a.onnx": b"first", "a.onnx": b"other"})
    write_files(tmp_path, {"models/a.onnx": b"second"})
    (tmp_path / "models/a.onnx").write_bytes(b"other")
    with pytest.raises(c7xsim.InputError, match="edited"):
        write_files(tmp_path, {"models/a.onnx": b"third"})


def test_a_link_to_itself_is_no_folder(tmp_path, failing):
    (tmp_path / "loop").symlink_to(tmp_path / "loop")
    with pytest.raises(c7xsim.InputError, match="loop: this is no folder"):
        failing.save(tmp_path / "loop")
