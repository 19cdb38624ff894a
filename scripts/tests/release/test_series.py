# SPDX-License-Identifier: GPL-2.0
"""The series command, as a sender runs it."""

import email
import email.policy
import json
import re
import shutil
import subprocess
import sys
from email.header import decode_header, make_header
from pathlib import Path, PurePosixPath

import pytest

from mglru import cache, host, patchset
from mglru.errors import Error
from mglru.lab import runfile
from mglru.series import figures, fixes, replacement, selection, summary, tested, tests_only

RUN = cache.REPOSITORY / "scripts/tests/lab/data/format-1.json"
SCENARIOS = "tools/testing/selftests/mm/lru_gen"


def edit(path, old, new):
    text = path.read_text()
    assert old in text
    path.write_text(text.replace(old, new))


def read_mails(folder):
    paths = sorted(folder.iterdir())
    return [email.message_from_bytes(p.read_bytes(), policy=email.policy.default) for p in paths]


def message_of(mail):
    return mail.get_content().partition("\n---\n")[0]


def compile_selftests(sources, base, output):
    headers = base.tree / "tools/testing/selftests"
    gcc = ["gcc", "-S", "-Wall", "-Werror", "-D_GNU_SOURCE=", f"-I{headers}", f"-I{headers}/mm"]
    gcc += [f"-I{headers}/cgroup/lib/include", f"-I{headers.parents[1]}/include/uapi"]
    subprocess.run([*gcc, *sources], cwd=output, check=True)


@pytest.fixture
def texts(monkeypatch, tmp_path):
    """A copy of scripts/series/ to edit."""
    for module in (replacement, tests_only):
        copy = shutil.copytree(module.FOLDER, tmp_path / "texts" / module.FOLDER.name)
        monkeypatch.setattr(module, "FOLDER", copy)
    return tmp_path / "texts"


@pytest.fixture
def refused(mglru, linux, tmp_path, capfd):
    """Returns the error of a command that must fail and leave nothing."""

    def run(*options):
        assert mglru("series", tmp_path / "out/v1", "--source", linux, *options) == 1
        assert not (tmp_path / "out").exists()
        return capfd.readouterr().err.partition("mglru: error: ")[2]

    return run


def test_git_am_gives_the_patched_tree_less_java_and_the_databases(applied, patched_files, files):
    unmailed = re.compile(rf"{SCENARIOS}/.*(java|jvm|spark|postgres|redis|rocksdb|sqlite)")
    mailed = {name: file for name, file in patched_files.items() if not unmailed.match(name)}
    assert mailed != patched_files
    assert files(applied) == mailed


def test_the_removal_is_a_patch_of_its_own_and_keeps_the_stubs(applied, git):
    first = git(applied, "rev-list", "--reverse", "base..").split()[0]
    added = git(applied, "show", "--numstat", "--format=", "--minimal", first).splitlines()
    assert {line.split()[0] for line in added} == {"0"}
    vmscan = git(applied, "show", f"{first}:mm/vmscan.c")
    assert "CONFIG_LRU_GEN" not in vmscan
    assert "static void lru_gen_shrink_node(" in vmscan


def test_each_patch_lists_the_sources_that_it_adds_and_no_others(applied, git):
    """build_series.py builds them."""
    commits = git(applied, "rev-list", "--reverse", "base..", "--", "mm/lru_gen/*.c").split()
    assert len(commits) > 5
    for commit in commits:
        names = git(applied, "ls-tree", "-r", "--name-only", f"{commit}:mm/lru_gen").split()
        makefile = git(applied, "show", f"{commit}:mm/lru_gen/Makefile")
        built = {f"{name}.c" for name in re.findall(r"([\w/]+)\.o\b", makefile)}
        built |= set(
            re.findall(r'"lru_gen/(\w+\.c)"', git(applied, "show", f"{commit}:mm/vmscan.c"))
        )
        assert built == {n for n in names if n.endswith(".c") and not n.startswith("tests/")}
        kconfig = git(applied, "show", f"{commit}:mm/lru_gen/Kconfig")
        has_tests = "tests/Makefile" in names
        assert ("config LRU_GEN_KUNIT_TEST" in kconfig) == (" tests/" in makefile) == has_tests


@pytest.mark.parametrize(
    ("subject", "word", "paths"),
    [
        ("soft limits", "lru_gen_soft_reclaim", {"mm/memcontrol-v1.c"}),
        ("MADV_RANDOM", "VM_RAND_READ", {"include/linux/mm_inline.h"}),
        ("NOREUSE", "FMODE_NOREUSE", {"mm/filemap.c"}),
        ("tick", "lru_gen_use_mm", {"kernel/sched/core.c"}),
        ("readahead", "lru_gen_limit_guess", {"mm/filemap.c", "mm/memory.c", "mm/readahead.c"}),
    ],
)
def test_a_change_of_behaviour_has_a_patch_of_its_own(applied, git, subject, word, paths):
    log = git(applied, "log", "--format=%H %s", f"-G{word}", "base..", "--", *paths).splitlines()
    (commit,) = [line.split()[0] for line in log if subject in line]
    assert len(log) == 1
    changed = git(applied, "show", "--name-only", "--format=", commit).split()
    assert {name for name in changed if not name.startswith("mm/lru_gen/")} == paths


def test_nothing_turns_the_engine_on_before_the_switch(applied, git):
    (switch,) = git(applied, "rev-list", "base..", "--", "mm/lru_gen/switch.c").split()
    stub = "bool lru_gen_enabled(void) { return false; }"
    assert git(applied, "show", f"{switch}^:include/linux/lru_gen.h").count(stub) == 2
    assert git(applied, "show", f"{switch}:include/linux/lru_gen.h").count(stub) == 1


def test_the_mailed_scenarios_need_none_that_were_left_out(applied):
    command = [sys.executable, "-EB", applied / SCENARIOS / "run_scenario.py", "--describe"]
    cases = json.loads(subprocess.check_output(command))["cases"]
    described = {case["scenario"] for case in cases}
    assert described >= {"fio", "memcached", "replay"}
    assert described.isdisjoint({"jvm", "spark", "postgres", "redis", "rocksdb", "sqlite"})


def test_the_mails_have_the_form_that_the_list_expects(series, sender):
    cover, *patches = mails = read_mails(series)
    for number, mail in enumerate(mails):
        prefix, _, subject = mail["Subject"].partition("] ")
        assert prefix == f"[RFC PATCH {number:02}/{len(patches)}"
        assert len(subject) <= 75
        assert str(make_header(decode_header(dict(mail.raw_items())["From"]))) == sender
        assert "Signed-off-by" not in mail.get_content()
    for mail in patches:
        assert message_of(mail).endswith("\n\nAssisted-by: LLM")
        assert max(map(len, message_of(mail).splitlines())) <= 75
    assert not re.search(r"^(@|base-commit)|\*\*\*", cover.get_content(), re.MULTILINE)
    assert max(map(len, cover.get_content().splitlines())) <= 75
    assert "generated against Linux 7.3." in cover.get_content()
    assert "\n  https://example.org/lru\n" in cover.get_content()


def test_the_recipients_come_from_maintainers(series):
    for mail in read_mails(series):
        assert "akpm@linux-foundation.org" in mail["To"]
        copies = {address.addr_spec: address.display_name for address in mail["Cc"].addresses}
        assert copies["sched@example.org"] == "Zoë O'Test, Jr."
        assert "linux-mm@kvack.org" in copies


def test_git_send_email_accepts_the_mails(series, git):
    program = Path(git(series, "--exec-path").strip(), "git-send-email")
    host.require(
        {str(program): "git-email", "/usr/share/perl5/Mail/Address.pm": "libmailtools-perl"}
    )
    options = ["--dry-run", "--confirm=never", "--smtp-server=/bin/false"]
    output = git(Path.cwd(), "send-email", *options, series)
    assert output.count("Dry-OK") == len(list(series.iterdir()))


def test_the_figures_are_those_of_the_run(series):
    points = json.loads(RUN.read_text())["points"]
    cover, *patches = read_mails(series)
    (policy,) = [mail for mail in patches if "from refaults" in mail["Subject"]]
    (memcg,) = [mail for mail in patches if "add the memcg LRU" in mail["Subject"]]
    for text in (cover.get_content(), message_of(policy)):
        assert all(f"{point['measured']['misses']:,.0f}" in text for point in points)
        assert "Guests ran emulated" in text
        assert not re.search("^---|[0-9a-f]{12}", text, re.MULTILINE)
    assert "No figures were taken for fairness:" in message_of(memcg)


def test_a_clone_of_a_newer_kernel_gets_a_base_commit(
    mglru, linux, git, make_repository, sender, tmp_path
):
    edit(linux / "Makefile", "PATCHLEVEL = 3", "PATCHLEVEL = 4")
    git(tmp_path, "clone", "--quiet", make_repository(linux), "mm")
    out, clone = tmp_path / "out", tmp_path / "mm"
    assert mglru("series", out, "--source", clone, "--run", RUN, "--signoff") == 0
    cover, *patches = read_mails(out)
    assert cover.get_content().endswith(f"\nbase-commit: {git(clone, 'rev-parse', 'HEAD')}")
    assert not re.search("commit [0-9a-f]{12}", cover.get_content())
    assert "(Linux 7.4." in " ".join(cover.get_content().split())
    for mail in patches:
        assert message_of(mail).endswith(f"\nAssisted-by: LLM\nSigned-off-by: {sender}")
    assert git(clone, "status", "--short", "--ignored") == ""


def test_a_commit_from_no_remote_is_no_base_commit(mglru, linux, make_repository, tmp_path, capfd):
    assert (
        mglru("series", tmp_path / "out", "--source", make_repository(linux), "--tests-only") == 0
    )
    assert "base-commit" not in read_mails(tmp_path / "out")[0].get_content()
    assert "no base-commit is written" in capfd.readouterr().err


def test_uncommitted_changes_are_refused(refused, linux, make_repository):
    with (make_repository(linux) / "mm/vmscan.c").open("a") as file:
        file.write("int mine;\n")
    assert re.search(r"uncommitted changes.*\n M mm/vmscan.c", refused("--run", RUN))


def test_every_conflict_is_named(refused, linux, make_repository):
    edit(linux / "mm/Kconfig", "# multi-gen LRU {", "# MGLRU {")
    edit(linux / "include/linux/mm_types.h", "lru_gen_use_mm", "lru_gen_run_mm")
    edit(linux / "include/linux/mmzone.h", "lru_gen_soft_reclaim", "lru_gen_softly")
    edit(linux / "kernel/exit.c", "#include <linux/slab.h>\n", "")
    (linux / "mm/shrinker.c").unlink()
    (linux / "include/linux/lru_gen.h").touch()
    (linux / "mm/new.c").write_text("#ifdef CONFIG_LRU_GEN\n#endif\n")
    make_repository(linux)
    error = refused("--run", RUN)
    for conflict in (
        "mm/Kconfig does not fit",
        "the stub of lru_gen_use_mm()",
        "the stub of lru_gen_soft_reclaim()",
        "kernel/exit.c does not take hunk 1",
        "mm/shrinker.c is missing",
        "include/linux/lru_gen.h is new",
        "mm/new.c has CONFIG_LRU_GEN code",
    ):
        assert conflict in error
    assert "mm/vmscan.c" not in error


def test_a_file_that_belongs_to_no_patch_is_named(refused, monkeypatch):
    changes = patchset.changes
    stray = {"mm/lru_gen/stray.c": patchset.File(b"", 0o644)}
    monkeypatch.setattr(patchset, "changes", lambda base: changes(base) | stray)
    assert "no patch has mm/lru_gen/stray.c;" in refused("--run", RUN)


@pytest.mark.parametrize(
    ("old", "new", "error"),
    [
        ("Files:", "File:", "takes only"),
        ("Subject: ", "Options: ", "needs a Subject"),
        ("lru_gen_hints.c", "lru_gen_renamed.c", "match nothing"),
        ("\n\nApply each", "\n\n@table\nApply each", "@table is not one of"),
        ("\n\nApply each", "\n\n---\nApply each", "git am would cut"),
        ("Files:", "Omit: advice.gone\nFiles:", "no test advice.gone"),
        ("Fails:", "Fails: advice.gone.madv_pageout", "no test advice.gone.madv_pageout"),
    ],
)
def test_a_bad_message_is_named(refused, texts, old, new, error):
    edit(texts / "tests-only/02-hints.txt", old, new)
    assert re.match(rf".*02-hints.txt: .*{error}", refused("--tests-only"))


@pytest.mark.parametrize("field", ["Options", "Stubs", "Hooks", "Unmailed"])
def test_a_word_that_names_nothing_is_refused(refused, texts, field):
    edit(texts / "replacement/20-documentation.txt", "Files:", f"{field}: renamed\nFiles:")
    assert re.match(rf".*20-documentation.txt: {field} has renamed, which", refused("--run", RUN))


def test_the_letter_takes_the_state_of_testing_from_the_page(series, tmp_path, monkeypatch):
    assert tested.state() in read_mails(series)[0].get_content()
    monkeypatch.setattr(tested, "PAGE", page := tmp_path / "page.md")
    table = "| What | State |\n|---|---|\n| `kunit` | **Passes** |\n| a\\|b | See [this](x.md). |\n"
    page.write_text(f"# Tests\n\n{tested.HEADING}\n\nEmulated\nonly.\n\n{table}\n## Next\n{table}")
    assert tested.state() == "Emulated only.\n\n - kunit: Passes.\n - a|b: See this."
    edit(page, "| **Passes** |", "| Passes | twice |")
    with pytest.raises(Error, match="takes two cells"):
        tested.state()
    page.write_text(f"# Tests\n\n{tested.HEADING}\n\n## Next\n\n{table}")
    with pytest.raises(Error, match="has no table under"):
        tested.state()


def test_the_fixes_apply_in_any_order_and_their_tests_compile(
    mglru, linux, real_base, git, make_repository, patched_files, tmp_path
):
    assert mglru("series", tmp_path / "out", "--source", linux, "--fixes") == 0
    folders = sorted((tmp_path / "out").iterdir())
    assert {folder.name for folder in folders} >= {"read-around", "slow-swap"}
    git(make_repository(linux), "tag", "base")
    for folder in folders:
        cover, *patches = read_mails(folder)
        assert 1 <= len(patches) <= 3
        assert cover["Subject"].startswith("[PATCH 0/")
        assert all(message_of(mail).endswith("\n\nAssisted-by: LLM") for mail in patches)
    for order in (folders, folders[::-1]):
        git(linux, "reset", "--quiet", "--hard", "base")
        git(linux, "am", "--quiet", *(path for f in order for path in sorted(f.iterdir())[1:]))
    added = git(linux, "diff", "--name-only", "--diff-filter=A", "base").split()
    assert len(added) == len(fixes.folders())
    assert patched_files.keys().isdisjoint(added)
    for name in map(PurePosixPath, added):
        assert f"+= {name.stem}\n" in (linux / name.with_name("Makefile")).read_text()
    compile_selftests([linux / name for name in added], real_base, tmp_path)


def test_the_fixes_take_no_run(refused):
    assert "--fixes has no tables" in refused("--fixes", "--run", RUN)


def test_a_missing_run_or_author_is_named(refused, tmp_path, monkeypatch):
    assert "no saved run at" in refused("--run", tmp_path / "none")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", "/dev/null")
    assert "set user.name and user.email" in refused("--tests-only")


def test_a_folder_in_use_is_left_alone(mglru, linux, files):
    before = files(linux)
    assert mglru("series", linux, "--source", linux, "--tests-only") == 1
    assert files(linux) == before


def test_the_tests_alone_compile_on_an_unpatched_tree(
    mglru, linux, real_base, git, make_repository, tmp_path
):
    assert mglru("series", tmp_path / "out", "--source", linux, "--tests-only") == 0
    git(make_repository(linux), "tag", "base")
    folder = linux / tests_only.SELFTESTS
    for patch in sorted((tmp_path / "out").iterdir())[1:]:
        git(linux, "am", "--quiet", patch)
        run = re.findall(r"run_test \./(lru_gen_\w+)", (folder / "run_vmtests.sh").read_text())
        programs = {path.stem for path in folder.glob("lru_gen_*.c") if "_lib_" not in path.name}
        assert set(run) == programs
    changed = git(linux, "diff", "--name-only", "base").split()
    assert {str(PurePosixPath(name).parent) for name in changed} == {tests_only.SELFTESTS}
    assert "full_file_has_its_rows" not in (folder / "lru_gen_interface.c").read_text()
    hints = (folder / "lru_gen_hints.c").read_text()
    assert "XFAIL_ADD(advice, anon, madv_cold_on_aged_memory);" in hints
    compile_selftests(folder.glob("lru_gen_*.c"), real_base, tmp_path)


@pytest.fixture
def runs(tmp_path):
    """Saves runs, each newer than the last. `cases` gives the misses of each policy in turn."""
    template = runfile.load(RUN)
    folder = tmp_path / "runs"
    folder.mkdir()

    def save(cases, *options, cpu="Old CPU", build="a" * 16, scenario="replay", **ours):
        name = f"{len(list(folder.iterdir())):02}"
        run = template.model_copy(deep=True, update={"id": name, "cases": [], "points": []})
        run.started, run.host.cpu = f"2026-01-01T00:00:{name}", cpu
        run.kernels[build] = run.kernels[run.policies["classic"]]
        run.policies["ours"] = build
        for case, misses in cases.items():
            argv = [scenario, case, "--size", "quick", *options]
            fields = {"scenario": scenario, "case": case, "argv": argv}
            run.cases.append(template.cases[0].model_copy(update=fields))
            for policy, value in zip(runfile.POLICIES, misses, strict=True):
                fields = {"case": f"{scenario}:{case}", "policy": policy, "run": name}
                fields |= {"kernel": run.policies[policy], "measured": {"misses": float(value)}}
                fields |= ours if policy == "ours" else {}
                run.points += [template.points[0].model_copy(update=fields)] if value >= 0 else []
        runfile.save(run, folder / f"{name}.json")
        return figures.load([folder])

    return save


def rows_of(text):
    return {words[0]: words[1:] for words in map(str.split, re.findall(r"(?m)^  \S.*", text))}


@pytest.mark.parametrize("options", ["--scale 4", "--machine-wide", "--cpus 2", "--large-folios"])
def test_a_variant_never_displaces_a_plain_run(runs, options):
    runs({"zipf": (100, 200, 50)})
    runs({"zipf": (700, 800, 900), "loop": (700, 800, 600)}, *options.split())
    saved = runs({"heap": (700, 800, 900)}, *options.split(), scenario="jvm")
    text = summary.table(saved, ["replay", "jvm"])
    assert rows_of(text) == {"zipf": ["100", "200", "50", "0.250", "0.500"]}
    assert "ours loses 2 of 3." in " ".join(text.split())
    assert "800" not in figures.tables(saved, ["replay"])


def test_a_variant_alone_is_shown_under_its_options(runs):
    text = summary.table(runs({"zipf": (100, 200, 50)}, "--scale", "4"), ["replay"])
    assert "replay --scale 4: misses" in text
    assert "zipf" in rows_of(text)


def test_the_newest_run_is_not_pooled_with_an_older_one(runs):
    runs({"zipf": (100, 200, 50)})
    text = summary.table(runs({"zipf": (300, 400, 100)}), ["replay"])
    assert rows_of(text)["zipf"][:3] == ["300", "400", "100"]


def test_seeds_from_several_runs_of_a_build_are_pooled(runs):
    runs({"zipf": (100, 200, 10)}, build="b" * 16, seed=3)
    runs({"zipf": (100, 200, 90)})
    text = summary.table(runs({"zipf": (-1, -1, 50)}, seed=2), ["replay"])
    assert rows_of(text)["zipf"][:3] == ["100", "200", "70"]


def test_a_row_comes_from_one_host(runs, capfd):
    runs({"zipf": (100, 200, 50), "loop": (100, 200, 50)})
    saved = runs({"zipf": (-1, 400, 100)}, cpu="New CPU")
    rows = rows_of(summary.table(saved, ["replay"]))
    assert rows["zipf"] == ["-", "400", "100", "0.250", "-"]
    assert rows["loop"][:3] == ["100", "200", "50"]
    assert "several hosts" in capfd.readouterr().err
    assert "Old CPU" not in summary.table(saved, ["replay:zipf"])


def test_an_earlier_build_is_marked(runs, capfd):
    runs({"zipf": (100, 200, 50)})
    text = summary.table(runs({"loop": (100, 200, 50)}, build="b" * 16), ["replay"])
    assert list(rows_of(text)) == ["zipf^", "loop"]
    assert "earlier build of ours gave the figures for replay:zipf" in capfd.readouterr().err


def test_every_loss_is_listed_though_not_asked_for(runs):
    runs({"zipf": (100, 200, 50), "won": (100, 200, 50), "even": (100, 200, 101)})
    runs({"to-classic": (100, 200, 110), "to-upstream": (200, 100, 110), "to-zero": (0, 9, 1)})
    runs({"killed": (100, 200, 50)}, measured={"misses": 50.0, "oom_kills": 1.0})
    saved = runs({"broken": (100, 200, 50)}, invalid=["the kernel warned"])
    asked, _, others = summary.table(saved, ["replay:zipf"]).partition("Every other case")
    assert list(rows_of(asked)) == ["zipf"]
    assert list(rows_of(others)) == ["to-classic", "to-upstream", "to-zero", "killed", "broken"]


def test_many_losses_are_counted_and_the_worst_are_listed(runs):
    few = summary.table(runs({f"m{n}": (100, 100, n) for n in range(200, 207)}), [])
    many = summary.table(runs({f"m{n}": (100, 100, n) for n in range(110, 200)}), [])
    assert "The worst 6 of the 97 other cases" in many
    assert list(rows_of(many)) == [f"m{n}" for n in range(201, 207)]
    assert len(many.splitlines()) == len(few.splitlines())


@pytest.fixture
def timed_runs(runs, tmp_path):
    """Saves cases that ours wins by their headline. The other figures are 1, unless given."""
    better = {"throughput": "higher", "p99": "lower", "stall": "lower"}

    def save(cases, device="nvme", kind="time"):
        runs(dict.fromkeys(cases, (100, 100, 50)), scenario="db")
        path = max((tmp_path / "runs").iterdir())
        run = runfile.load(path)
        for case in run.cases:
            case.machine = case.machine._replace(device=device)
            added = [
                runfile.Metric(name=n, unit="", better=b, kind=kind) for n, b in better.items()
            ]
            case.metrics = [case.metrics[0], *added]
        for point in run.points:
            ours = cases[point.case.removeprefix("db:")] if point.policy == "ours" else {}
            point.measured |= dict.fromkeys(better, 1.0) | ours
        runfile.save(run, path)
        return " ".join(summary.table(figures.load([path.parent]), ["db"]).split())

    return save


def test_losses_cover_throughput_p99_and_psi_on_every_clock(timed_runs):
    timed_runs({"a": {"throughput": 0.5}}, device=None)
    timed_runs({"a": {"throughput": 0.8}}, device="cloud")
    text = timed_runs({"a": {"throughput": 2.0, "p99": 1.01}, "b": {"stall": 1.5}})
    assert "throughput, 2 of 4 cases: db:a on cloud (0.80), db:a (0.50, emulated)." in text
    assert "p99, 0 of 4 cases." in text
    assert "PSI stall, 1 of 4 cases: db:b on nvme (1.50)." in text
    assert 'Figures "on cloud" are a model' in text


def test_only_the_worst_losses_of_a_measure_are_named(timed_runs):
    text = timed_runs({f"c{n}": {"p99": float(n)} for n in range(2, 7)})
    named = "db:c6 on nvme (6.00), db:c5 on nvme (5.00), db:c4 on nvme (4.00)."
    assert f"p99, 5 of 5 cases, chiefly {named}" in text


def test_a_counted_stall_is_not_psi(timed_runs):
    assert "PSI" not in timed_runs({"a": {"stall": 2.0}}, kind="counter")


def test_a_long_group_is_sampled_and_hides_no_loss(runs):
    misses = (80, 400, 25, 200, 50, 100, 125)
    saved = runs({f"m{ours}": (100, 100, ours) for ours in misses})
    asked, _, others = summary.table(saved, ["replay"]).partition("Every other case")
    assert list(rows_of(asked)) == ["m25", "m100", "m400", "geomean"]
    assert rows_of(asked)["geomean"] == ["of", "7", "1.000", "1.000"]
    assert list(rows_of(others)) == ["m200", "m125"]


def test_cases_are_chosen_by_list_pattern_or_trace(runs):
    runs({"zipf": (9, 9, 5), "loop": (9, 9, 5), "scan": (9, 9, 5)})
    saved = runs({"web-read": (9, 9, 5)}, "--trace", "web.txt", "--memory", "16")
    assert list(rows_of(summary.table(saved, ["replay:zipf,l*"]))) == ["zipf", "loop"]
    assert list(rows_of(summary.table(saved, ["replay:traces"]))) == ["web-read"]
    assert summary.table(saved, ["fio"]) == "No figures were taken for fio."


def test_scenarios_in_one_group_share_a_sample_and_a_mean(runs):
    runs({f"m{ours}": (100, 100, ours) for ours in (25, 50, 80, 100)}, scenario="db")
    saved = runs({f"m{ours}": (100, 100, ours) for ours in (125, 200, 400)}, scenario="jvm")
    for result in saved.results:
        result.case.groups = ["programs"]
    asked = summary.table(saved, ["programs"]).partition("Every other case")[0]
    assert list(rows_of(asked)) == ["db:m25", "db:m100", "jvm:m400", "geomean"]
    assert rows_of(asked)["geomean"] == ["of", "7", "1.000", "1.000"]


def test_a_long_name_does_not_widen_the_table(runs):
    name = "a-case-with-a-name-that-is-far-too-long-for-its-column"
    lines = summary.table(runs({name: (100, 200, 50)}), ["replay"]).splitlines()
    assert max(map(len, lines)) <= 75
    assert lines[lines.index(f"  {name}") + 1].split()[:3] == ["100", "200", "50"]


def test_the_saved_runs_give_short_mails(mglru, small_base, tmp_path):
    assert mglru("series", tmp_path / "out", "--source", small_base) == 0
    cover, *patches = read_mails(tmp_path / "out")
    lines = cover.get_content().splitlines()
    assert len(lines) <= 220
    assert max(map(len, lines)) <= 75
    assert max(len(message_of(mail).splitlines()) for mail in patches) <= 100


def test_the_mails_give_the_figures_of_the_report():
    saved = figures.load([cache.REPOSITORY / "docs/runs"])
    pooled = {(result.case.identity, result.host.identity): result for result in saved.results}
    chosen = selection.choose(saved, [])
    assert len(chosen) > 100
    for result in chosen:
        whole, metric = pooled[result.case.identity, result.host.identity], result.headline()
        for policy in saved.policies:
            assert result.mean(policy, metric) == whole.mean(policy, metric), result.name


def test_the_folded_diffstat_adds_up(series):
    letter = read_mails(series)[0].get_content()
    folders = re.findall(r"(?m)^ (\S+) +\| +(\d+) files? +\+(\d+) +-(\d+)$", letter)
    total = re.search(r"(\d+) files changed, (\d+) insertions\S+ (\d+) deletions", letter)
    names, *columns = zip(*folders, strict=True)
    assert {"mm/", "mm/lru_gen/", "mm/lru_gen/tests/", "tools/testing/lru_gen/"} <= set(names)
    assert tuple(str(sum(map(int, column))) for column in columns) == total.groups()
