# SPDX-License-Identifier: GPL-2.0
"""The real programs' cases, their jail and their checks, as far as no guest is needed."""

import io
import json
import os
import sqlite3

import pytest

from harness import jail, run, sqlite_load, stage
from harness.model import WrongData
from harness.transcript import PASSED_BYTES, Transcript, find_figure

SCENARIOS = ["postgres", "rocksdb", "sqlite", "redis", "memcached", "jvm", "spark", "compile"]


@pytest.fixture
def describe(scenario):
    return lambda *argv: json.loads(scenario(argv[0], "--describe", *argv[1:]).stdout)["cases"]


@pytest.mark.parametrize("name", SCENARIOS)
def test_each_program_runs_on_one_cpu_over_limits_and_beside_a_stream(describe, name):
    plain = describe(name, "programs")
    varied = describe(name, "programs", "--limits", "100%, 50%", "--neighbour")
    assert len(varied) == 2 * len(plain) > 0
    for case, half, whole in zip(plain, varied[::2], varied[1::2], strict=True):
        assert (case["sweep"], case["machine"]["cpus"]) == (None, 1)
        assert half["sweep"] == whole["sweep"] == case["case"] + "+stream"
        assert half["limit_mib"] == whole["limit_mib"] // 2 == case["limit_mib"] // 2
        metrics = {metric["name"] for metric in half["metrics"]}
        assert {"throughput", "pages_read", "pages_written", "stall", "streamed"} <= metrics
        assert describe(*half["argv"]) == [half]


def test_a_sweep_is_chosen_by_its_plain_name(describe):
    cases = describe("sqlite", "mmap", "--limits", "1g,24", "--limits", "24MiB")
    assert [case["case"] for case in cases] == ["mmap@24M", "mmap@1024M"]
    assert describe("sqlite", "mmap", "--limits", "24M") == cases[:1]


def test_the_published_shapes_stay_the_defaults(describe):
    assert len(describe("memcached")) == 6
    assert [case["case"] for case in describe("memcached", "gaussian")] == [
        "gaussian-thp-never",
        "gaussian-thp-always",
    ]
    assert [case["case"] for case in describe("jvm")] == ["overcommitted"]
    assert len(describe("spark")) == 6


@pytest.mark.parametrize(
    ("argv", "message"),
    [
        (["sqlite", "--limits", "48M,,64M"], "is not a list such as"),
        (["sqlite", "--limits", "1%"], "is less than 8M"),
        (["command", "--name", "a,b", "--", "true"], "letters, digits"),
        (["command", "--higher", "%", "--", "true"], "no letter or digit"),
        (["command", "--higher", "tps", "--lower", "TPS", "--", "true"], "given twice"),
    ],
)
def test_bad_input(scenario, argv, message):
    assert message in scenario(*argv, status=2).stderr


def test_a_programs_own_figures_lead(describe):
    options = ["--name", "shop", "--lower", "Elapsed", "--higher", "ops/sec"]
    (case,) = describe("command", *options, "--", "true")
    assert case["case"] == "shop"
    assert [(metric["name"], metric["better"]) for metric in case["metrics"][:3]] == [
        ("ops_sec", "higher"),
        ("own_elapsed", "lower"),
        ("misses", "lower"),
    ]


@pytest.mark.parametrize(
    ("label", "text", "figure"),
    [
        ("tps", "tps = 1.5 (warm)\r\nTPS = 2250.25 (without connections)\r\n", 2250.25),
        ("latency average", "latency average = 0.412 ms", 0.412),
        ("score", '{"score": 12,"other":345}', 12),
        ("Score", "Score: 1,200,300 points", 1_200_300),
        ("p99 (ms)", "p99 (ms)\t.5e-2", 0.005),
        ("IOPS", "read: IOPS=12.3k, BW=48MiB/s", 12_300),
        ("Latency", "Latency 980.00us", 0.00098),
    ],
)
def test_a_figure_is_found_as_programs_print_it(label, text, figure):
    assert find_figure(label, text) == pytest.approx(figure)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("https 443", "no number"),
        ("tps\n12", "no number"),
        ("tps 1:02", "'1:02', after 'tps', is not a plain number"),
        ("tps=48MiB", "not a plain number"),
    ],
)
def test_a_figure_is_not_guessed(text, cause):
    with pytest.raises(ValueError, match=cause):
        find_figure("tps", text)


def test_a_folder_with_a_mount_in_it_is_not_emptied(tmp_path, monkeypatch):
    folders = [tmp_path / "a b", tmp_path / "a"]
    table = b"none %s/a\\040b/data ext4 rw 0 0\n" % os.fsencode(tmp_path)
    monkeypatch.setattr(run, "open", lambda *_: io.BytesIO(table), raising=False)
    for folder in folders:
        folder.mkdir()
        run.remove_folder(str(folder))
    assert [folder.exists() for folder in folders] == [True, False]


def test_a_script_brings_its_interpreter_and_a_folder_leaves_out_the_jail(tmp_path):
    (tmp_path / "jail/proc").mkdir(parents=True)
    (script := tmp_path / "script").write_text("#!/usr/bin/env -S sh -e\r\nls\n")
    assert jail.interpreters(str(script)) == ["/usr/bin/env", "sh"]
    assert jail.interpreters("sh") == []
    found = jail.files_in(str(tmp_path), but=os.path.realpath(tmp_path / "jail"))
    assert list(found) == [str(tmp_path), str(script)]


def test_output_is_marked_and_bounded(tmp_path, capsys):
    transcript = Transcript(str(tmp_path / "output"))
    os.write(transcript.fd, b"ok 1\r# measured: misses 0\n\xff")
    transcript.pass_on()
    os.write(transcript.fd, b"x" * (PASSED_BYTES + 7))
    transcript.close()
    assert capsys.readouterr().out.splitlines() == [
        "# output: ok 1",
        "# output: # measured: misses 0",
        "# output: \ufffd",
        "# output: [7 bytes left out]",
        "# output: " + "x" * PASSED_BYTES,
    ]


def test_a_mirror_has_every_link_on_the_way_and_nothing_else(tmp_path):
    host, root = tmp_path.resolve() / "host", tmp_path / "root"
    (host / "usr/lib").mkdir(parents=True)
    root.mkdir()
    (host / "usr/lib/tool.1").write_text("code")
    (host / "usr/lib/other").write_text("")
    (host / "lib").symlink_to("usr/lib/")
    (host / "usr/tool").symlink_to(host / "lib/../lib/tool.1")
    assert jail.mirror(f"{host}/usr/tool", str(root)) == f"{host}/usr/lib/tool.1"
    copy = root / host.relative_to("/")
    assert os.readlink(copy / "usr/tool") == f"{host}/lib/../lib/tool.1"
    assert [(path.name, path.read_text()) for path in (copy / "lib").iterdir()] == [
        ("tool.1", "code")
    ]


def test_a_program_brings_its_loader_and_libraries():
    names = [os.path.basename(path) for path in jail.libraries_of(["/bin/sh", __file__])]
    assert "libc.so.6" in names
    assert any(name.startswith("ld-") for name in names)


@pytest.mark.parametrize("mapped", [False, True])
def test_sqlite_notices_a_changed_and_a_lost_row(tmp_path, mapped):
    path = str(tmp_path / "items.db")
    sqlite_load.create(path, 100)
    reader = sqlite_load.Reader(path, 100, 1, mapped=mapped)
    assert len(reader.rounds(2, 251)) == 502
    with sqlite3.connect(path) as database:
        database.execute("UPDATE item SET value = '1' WHERE key = ?", (sqlite_load.SCATTER % 100,))
        database.execute("DELETE FROM item WHERE key = 99")
    with pytest.raises(WrongData, match="not what was stored"):
        reader.look_up(500, [])
    with pytest.raises(WrongData, match="a scan"):
        reader.scan()


def test_p99():
    assert stage.p99(range(1000, 0, -1)) == 990
    assert stage.p99([7]) == 7
