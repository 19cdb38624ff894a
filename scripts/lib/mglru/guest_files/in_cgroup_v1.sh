# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
#
# Moves the memory controller to cgroup v1, and runs the arguments in /tmp/memory/job.
set -eu

echo -memory >/sys/fs/cgroup/cgroup.subtree_control
mkdir /tmp/memory
mount -t cgroup -o memory none /tmp/memory
mkdir /tmp/memory/job
echo $$ >/tmp/memory/job/cgroup.procs
exec "$@"
