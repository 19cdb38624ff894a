# SPDX-License-Identifier: GPL-2.0
"""The files of the series as they are before its end, so that each patch builds what it adds.

A file arrives whole, less what a later message names:

    Options   Kconfig entries and their Makefile lines, which are left out
    Stubs     functions, which the headers define as doing nothing
    Hooks     changes to the kernel's own files, found by a word in them, which are not made

The engine's Makefile lists only the sources that have arrived.
"""

import re
import textwrap
from collections.abc import Collection, Iterator, Sequence

from mglru import patchset
from mglru.errors import Error
from mglru.patchset import Changes, File
from mglru.series.messages import Message
from mglru.source import ENGINE

_KCONFIG = f"{ENGINE}/Kconfig"
_MAKEFILE = f"{ENGINE}/Makefile"
_HEADERS = re.compile(rf"(include/linux/lru_gen|{ENGINE}/).*\.h")
_COLUMNS = 100

# The files that may be staged, by path in the kernel tree.
Texts = dict[str, str]


def stage(final: Changes, arrived: Collection[str], later: Sequence[Message]) -> Changes:
    """The files that have arrived, without what waits for the later messages."""
    edits = {
        name.removesuffix(".patch"): path.read_text(encoding="utf-8")
        for name, path in patchset.files().items()
        if name.endswith(".patch")
    }
    texts = {
        name: file.content.decode()
        for name, file in final.items()
        if file and (name in (_KCONFIG, _MAKEFILE, *edits) or _HEADERS.fullmatch(name))
    }
    for message in later:
        for field, word, found in (
            *(("Options", name, _drop_option(texts, name)) for name in message.options),
            *(("Stubs", name, _stub(texts, name)) for name in message.stubs),
            *(("Hooks", word, _undo_hook(texts, edits, word)) for word in message.hooks),
        ):
            if not found:
                raise Error(f"{message.path}: {field} has {word}, which the patchset does not")
    texts[_MAKEFILE] = _without_absent(texts[_MAKEFILE], arrived)
    return {
        name: File(texts[name].encode(), file.mode) if file and name in texts else file
        for name, file in final.items()
        if name in arrived
    }


def _drop_option(texts: Texts, option: str) -> bool:
    name = re.escape(option)
    texts[_KCONFIG], entries = re.subn(rf"(?m)^config {name}\n(?:\t.*\n|\n)*", "", texts[_KCONFIG])
    line = rf"(?m)^.*\$\(CONFIG_{name}\)(?:.*\\\n)*.*\n"
    texts[_MAKEFILE], lines = re.subn(line, "", texts[_MAKEFILE])
    return bool(entries or lines)


def _stub(texts: Texts, function: str) -> bool:
    """A header has the real declaration or definition first, and any stub of its own after it."""
    pattern = (
        rf"(?m)^(?:static inline )?(\w[\w ]* \*?)({re.escape(function)}\()([^)]*\))"
        r"(?:;\n|\n\{\n(?:.*\n)*?\}\n)"
    )
    for name in filter(_HEADERS.fullmatch, texts):
        if match := re.search(pattern, texts[name]):
            before, after = texts[name][: match.start()], texts[name][match.end() :]
            stub = _empty_function(*match.groups())
            if stub.endswith("\n}\n") and not after.startswith("\n"):
                stub += "\n"
            texts[name] = before + stub + after
            return True
    return False


def _empty_function(result: str, opening: str, parameters: str) -> str:
    head = f"static inline {result}{opening}"
    each = re.split(r"(?<=,)\s+", parameters)
    statement = {"void ": "", "bool ": "return false;"}.get(result, "return 0;")
    line = head + " ".join(each) + (f" {{ {statement} }}" if statement else " {}")
    if len(line) <= _COLUMNS:
        return f"{line}\n"
    indent = "\n" + "\t" * (len(head) // 8) + " " * (len(head) % 8)
    body = f"\t{statement}\n" if statement else ""
    return f"{head}{indent.join(each)}\n{{\n{body}}}\n"


def _undo_hook(texts: Texts, edits: Texts, word: str) -> bool:
    found = False
    for name, patch in edits.items():
        for old, new in _pieces(patch):
            if re.search(rf"\b{re.escape(word)}\b", new):
                if texts[name].count(new) != 1:
                    raise Error(f"{name}.patch: its change with {word} is not once in {name}")
                texts[name] = texts[name].replace(new, old)
                found = True
    return found


def _pieces(patch: str) -> Iterator[tuple[str, str]]:
    """Each change's old and new text. A plain addition is cut at blank lines and comments."""
    for run in re.findall(r"(?m)^((?:-.*\n)*)((?:\+.*\n)+)", patch.partition("\n@@")[2]):
        old, new = (re.sub(r"(?m)^.", "", side) for side in run)
        if old:
            yield old, new
        else:
            yield from (("", p) for p in re.findall(r"\n*.+\n(?:(?!\t*/\*).+\n)*\n?", new))


def _without_absent(makefile: str, arrived: Collection[str]) -> str:
    def has_arrived(target: str) -> bool:
        source = re.sub(r"\.o$", ".c", target) if target.endswith(".o") else f"{target}Makefile"
        return f"{ENGINE}/{source}" in arrived

    def shorten(statement: re.Match[str]) -> str:
        targets = statement[2].replace("\\\n", " ").split()
        kept = list(filter(has_arrived, targets))
        if kept == targets:
            return statement[0]
        lines = textwrap.wrap(" ".join(kept), 70)
        return statement[1] + " \\\n\t ".join(lines) + "\n" if kept else ""

    text = re.sub(r"(?m)^(obj-\S+ [:+]= )((?:.*\\\n)*.*)\n", shorten, makefile)
    return text.rstrip("\n") + "\n"
