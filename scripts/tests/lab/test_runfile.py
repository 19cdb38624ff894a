# SPDX-License-Identifier: GPL-2.0
"""data/format-1.json is a real run, with its config shortened.

Never regenerate it: every release must open it as it is.
"""

import json
from pathlib import Path

import pytest

from mglru.lab import runfile

STORED = Path(__file__).parent / "data/format-1.json"


@pytest.fixture
def edited(tmp_path):
    def write(edit):
        run = json.loads(STORED.read_text())
        edit(run)
        (tmp_path / "run.json").write_text(json.dumps(run))
        return tmp_path / "run.json"

    return write


def test_format_1_opens(mglru, row, tmp_path):
    status, report, _ = mglru("report", STORED, "--mail", "--html", tmp_path / "page.html")
    assert status == 0
    assert row(report, "read-zipf")[:2] == ["77,974", "84,324"]
    assert "77,974" in (tmp_path / "page.html").read_text()


def test_no_field_of_format_1_is_lost(tmp_path):
    def paths(node, prefix=()):
        if not isinstance(node, dict | list):
            return {(*prefix, node)}
        items = node.items() if isinstance(node, dict) else enumerate(node)
        return {path for key, child in items for path in paths(child, (*prefix, key))}

    runfile.save(runfile.load(STORED), tmp_path / "again.json")
    again = json.loads((tmp_path / "again.json").read_text())
    assert paths(json.loads(STORED.read_text())) <= paths(again)


def test_a_file_saved_on_windows(mglru, tmp_path):
    (tmp_path / "run.json").write_text(STORED.read_text(), encoding="utf-8-sig", newline="\r\n")
    assert mglru("report", tmp_path / "run.json") == mglru("report", STORED)


def test_unknown_fields_are_ignored(mglru, edited):
    assert mglru("report", edited(lambda run: run.update(new=1))) == mglru("report", STORED)
    later = edited(lambda run: run["cases"][0]["machine"].update(new=1))
    assert runfile.load(later) == runfile.load(STORED)


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda run: run.update(format=2), "format: 2 needs a later release"),
        (lambda run: run.pop("format"), "format: Field required"),
        (lambda run: run["host"].pop("accelerator"), "host.accelerator: Field required"),
        (lambda run: run["points"][1].update(policy="mine"), "points.1.policy: "),
        (lambda run: run["points"][1].update(case="x"), "points.1.case: 'x' is not among"),
        (lambda run: run["points"][1].update(kernel="x"), "points.1.kernel: 'x' is not among"),
        (lambda run: run["points"][2]["measured"].update(a="1"), "points.2.measured.a: "),
        (lambda run: run["points"][2]["measured"].update(a=float("nan")), "points.2.measured.a: "),
        (lambda run: run["points"].append(run["points"][0]), "repeats an earlier point"),
        (lambda run: run.update(points=[]), "no finished point"),
        (lambda run: run["cases"][0]["machine"].pop("cpus"), "cases.0.machine.cpus: "),
        (lambda run: run["cases"][0]["machine"].update(cpus="1"), "cases.0.machine.cpus: "),
        (lambda run: run["cases"][0].update(metrics=[]), "cases.0.metrics: "),
        (lambda run: run["cases"][0]["metrics"][0].update(kind="reference"), "cases.0: the first"),
    ],
)
def test_a_bad_field_is_named(mglru, edited, edit, message):
    status, _, errors = mglru("report", edited(edit))
    assert status == 1
    assert message in errors


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b'{\n"format": 1,\n"id": oops\n}', "line 3"),
        (b"", "line 1"),
        (b"[]", "should be an object"),
        (b"\xff\xfe", "not UTF-8"),
    ],
)
def test_what_is_not_a_run_is_refused(mglru, tmp_path, content, message):
    (tmp_path / "run.json").write_bytes(content)
    status, _, errors = mglru("report", tmp_path / "run.json")
    assert status == 1
    assert "run.json: " in errors
    assert message in errors
