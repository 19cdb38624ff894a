# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
#
# The first process of a guest that has a root of its own.

export PATH=/usr/sbin:/usr/bin:/sbin:/bin
mount -t devtmpfs none /dev
mount -t proc none /proc
mount -t sysfs none /sys
mount -t debugfs none /sys/kernel/debug
mount -t tracefs none /sys/kernel/tracing
mount -t cgroup2 none /sys/fs/cgroup
ln -s /proc/self/fd /dev/fd
mkdir /dev/shm
mount -t tmpfs none /dev/shm

until [ -e /dev/hvc0 ]; do
	sleep 0.1
done

# From the kernel's command line, if swap is going to fail: that would kill this shell.
if [ -n "${UNSWAPPED_INIT-}" ]; then
	echo +memory >/sys/fs/cgroup/cgroup.subtree_control
	mkdir /sys/fs/cgroup/init
	echo 0 >/sys/fs/cgroup/init/memory.swap.max
	echo $$ >/sys/fs/cgroup/init/cgroup.procs
fi
# A new shell, since pages stay in the cgroup that they were charged to.
exec sh -c '/script </dev/null >/dev/hvc0 2>&1; echo b >/proc/sysrq-trigger'
