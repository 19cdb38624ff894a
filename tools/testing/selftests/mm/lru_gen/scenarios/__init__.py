# SPDX-License-Identifier: GPL-2.0
"""One module for each scenario; a "-" in a scenario's name is "_" here.

A module's docstring is its help text. It defines:

    add_options(parser)   its own command-line options
    cases(options)        a list of harness.model.Case

and may define run_offline(options, chosen), which returns True if the options
asked for something that it has done in place of running the chosen cases. It
may also define notes(options): what a user should know about how they were read.

cases() also serves --describe, so it must not look at or change the machine.
It raises harness.model.BadInput for options or files that it cannot use.
"""
