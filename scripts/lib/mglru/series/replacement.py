# SPDX-License-Identifier: GPL-2.0
"""The steps of the main series, from the base to the patched tree."""

from collections.abc import Collection, Iterator, Sequence

from mglru import patchset
from mglru.errors import Error
from mglru.series import fitting, messages, staging
from mglru.series.history import Step
from mglru.series.messages import Message
from mglru.series.origin import Origin

FOLDER = messages.FOLDER / "replacement"


def steps(origin: Origin, *, mailed: bool = False) -> list[Step]:
    """The first message is the removal's. The last step gives the patched tree."""
    first, *rest = messages.patches(FOLDER)
    with fitting.trial(origin) as trial:
        result = [Step(first, trial.remove_upstream())]
        trial.apply(patchset.files())
    final = patchset.changes(origin.base)
    left_out = set(_unmailed(final, rest)) if mailed else set()
    arrived: list[str] = []
    before: patchset.Changes = {}
    for index, share in enumerate(messages.assign(final.keys() - left_out, rest)):
        arrived += share
        after = staging.stage(final, arrived, rest[index + 1 :])
        changes = {
            name: after[name] for name in after if name in share or after[name] != before[name]
        }
        result.append(Step(rest[index], changes))
        before = after
    return result


def _unmailed(names: Collection[str], planned: Sequence[Message]) -> Iterator[str]:
    for message in planned:
        for pattern in message.unmailed:
            if not (found := [name for name in names if messages.matches(name, pattern)]):
                raise Error(f"{message.path}: Unmailed has {pattern}, which matches no file")
            yield from found
