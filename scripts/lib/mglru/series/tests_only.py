# SPDX-License-Identifier: GPL-2.0
"""The steps of the series for an unpatched tree: the tests that suit upstream's code too."""

import re
from collections.abc import Collection
from pathlib import PurePosixPath

from mglru import patchset
from mglru.errors import Error
from mglru.patchset import File
from mglru.series import fitting, messages
from mglru.series.history import Step
from mglru.series.messages import Message
from mglru.series.origin import Origin

FOLDER = messages.FOLDER / "tests-only"
SELFTESTS = "tools/testing/selftests/mm"
_LISTS = {f"{SELFTESTS}/run_vmtests.sh", f"{SELFTESTS}/.gitignore"}
_MAIN = "SANDBOX_MAIN\n"
_FAILURES_COMMENT = "/* Known failures. Take a line out when its test always reports XPASS. */\n"


def steps(origin: Origin) -> list[Step]:
    planned = messages.patches(FOLDER)
    # Ours also builds the scenarios and the working-set tool.
    files = patchset.files() | {f"{SELFTESTS}/lru_gen.mk": FOLDER / "lru_gen.mk"}
    chosen = {
        name: path
        for name, path in files.items()
        if any(message.claims(name.removesuffix(".patch")) for message in planned)
    }
    with fitting.trial(origin) as trial:
        final = {name: file for name, file in trial.apply(chosen).items() if file}
    result = []
    arrived: list[str] = []
    for message, share in zip(planned, messages.assign(final, planned), strict=True):
        arrived += share
        changes = _adapt({name: final[name] for name in share}, message)
        for name in _LISTS.intersection(arrived):
            changes[name] = _without_absent(final[name], arrived)
        result.append(Step(message, changes))
    return result


def _without_absent(file: File, arrived: Collection[str]) -> File:
    """Drop the lines that name a program, or the scenarios' folder, that is not there."""
    programs = {PurePosixPath(name).stem.encode() for name in arrived}
    kept = [
        line
        for line in file.content.splitlines(keepends=True)
        if programs.issuperset(re.findall(rb"\./(lru_gen_\w+)", line)) and b"/lru_gen/" not in line
    ]
    return File(b"".join(kept), file.mode)


def _adapt(files: dict[str, File], message: Message) -> patchset.Changes:
    texts = {name: file.content.decode() for name, file in files.items()}

    def find(test: str) -> tuple[str, re.Match[str]]:
        fixture, case = re.escape(test.partition(".")[0]), re.escape(test.rpartition(".")[2])
        pattern = rf"^(?:/\*.*\*/\n)?TEST_F\w*\({fixture}, {case}[,)].*\n\{{\n(?:.*\n)*?\}}\n\n"
        for name, text in texts.items():
            if match := re.search(pattern, text, re.MULTILINE):
                return name, match
        raise Error(f"{message.path}: its files have no test {test}")

    for test in message.omit:
        name, match = find(test)
        texts[name] = texts[name].replace(match[0], "")
    marks: dict[str, list[str]] = {}
    for test in message.fails:
        name, _ = find(test)
        marks.setdefault(name, []).extend(_expect_failure(test, texts[name], message))
    for name, lines in marks.items():
        block = "".join(f"{line}\n" for line in dict.fromkeys(lines))
        texts[name] = texts[name].replace(_MAIN, f"{_FAILURES_COMMENT}{block}\n{_MAIN}")
    return {name: File(text.encode(), files[name].mode) for name, text in texts.items()}


def _expect_failure(test: str, source: str, message: Message) -> list[str]:
    """The lines for FIXTURE.TEST or FIXTURE.VARIANT.TEST, as the harness prints them."""
    fixture, *variant, case = test.split(".")
    variants = re.findall(rf"^FIXTURE_VARIANT_ADD\({fixture}, (\w+)\)", source, re.MULTILINE)
    if len(variant) == 1 and variant[0] in variants:
        return [f"XFAIL_ADD({fixture}, {variant[0]}, {case});"]
    if variant or variants:
        raise Error(f"{message.path}: its files have no test {test}")
    # The harness can expect a failure only of a variant.
    return [
        f"FIXTURE_VARIANT({fixture}) {{ }};",
        f"FIXTURE_VARIANT_ADD({fixture}, plain) {{ }};",
        f"XFAIL_ADD({fixture}, plain, {case});",
    ]
