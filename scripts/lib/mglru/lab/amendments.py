# SPDX-License-Identifier: GPL-2.0
"""Metrics that saved runs describe less well than their scenarios now do.

A run file stays as it was written. A report reads it through these tables, so that old and new
points of a case share one unit, and no old figure is ranked that has no better direction.
"""

from mglru.lab.runfile import Case, Metric

# By scenario and metric.
UNRANKED = {
    ("fairness", "share_1"),
    ("fairness", "share_2"),
    ("fairness", "share_4"),
    ("fairness", "taken"),
    ("memcached", "swapped"),
    ("neighbours", "passes"),
    ("neighbours", "reclaimed"),
}
# By scenario, metric and the unit that was saved.
UNITS = {
    ("fairness", "spread", "% stddev/mean"): "% stddev/mean of pgsteal",
    ("fairness", "busy_share", "%"): "% taken from the busy half",
    ("fairness", "worst_error", "%"): "% off a proportional share",
    ("fairness", "share_1", "%"): "% of all that was taken",
    ("fairness", "share_2", "%"): "% of all that was taken",
    ("fairness", "share_4", "%"): "% of all that was taken",
    ("fairness", "ratio", "times"): "CPU with many cgroups to few",
    ("neighbours", "ratio", "times"): "CPU with many cgroups to few",
    ("neighbours", "dead_heap_kept", "%"): "% of the dead heap",
    ("neighbours", "dead_kept", "%"): "% of the dead cache",
}


def amended(case: Case) -> Case:
    return case.model_copy(update={"metrics": [_amended(case.scenario, m) for m in case.metrics]})


def _amended(scenario: str, metric: Metric) -> Metric:
    unit = UNITS.get((scenario, metric.name, metric.unit), metric.unit)
    ranked = metric.ranked and (scenario, metric.name) not in UNRANKED
    return metric.model_copy(update={"unit": unit, "ranked": ranked})
