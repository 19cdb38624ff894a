#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Boots this tree's kernel under virtme-ng and runs the multi-gen LRU's tests.

set -euo pipefail

readonly KSFT_FAIL=1 KSFT_SKIP=4
readonly TIME_LIMIT=1800
self=$(realpath "$0")
tests=$(dirname "$self")
tree=$(realpath "$tests/../../../..")

usage() {
	cat <<END
usage: $0 [-k KERNEL] [-t] [PROGRAM [ARGUMENT...]]

Runs all lru_gen tests, or one PROGRAM such as "lru_gen_aging -v thp", in a
guest with two CPUs, two nodes, an ext4 disk and swap. It needs no root.

  -k KERNEL  an image or a build directory (default: \$KBUILD_OUTPUT, else this tree)
  -t         emulate the CPU even where KVM is available

Build the kernel with what virtme-ng needs, this folder's "config" file, EXT4_FS,
VIRTIO_BLK and NUMA. Exits with 0 for a pass, 1 for a failure and 4 for a skip.
END
}

quit() {
	echo "$2" >&2
	exit "$1"
}

in_guest() {
	local work=$1 status=0 command

	mapfile -d '' command <"$work/command"
	export LRU_GEN_TEST_DIR=/tmp/lru_gen_disk
	mkdir "$LRU_GEN_TEST_DIR"
	mount /dev/vda "$LRU_GEN_TEST_DIR"
	mkswap /dev/vdb >/dev/null
	swapon /dev/vdb

	cd "$work/bin"
	"${command[@]}" || status=$?
	return "$status"
}

if [[ ${1-} == --in-guest ]]; then
	in_guest "$2"
	exit
fi

kernel=${KBUILD_OUTPUT:-$tree}
accel=()
# Some hosts offer /dev/kvm but cannot run a guest with it.
if [[ $(uname -m) == x86_64 ]] && ! grep -qwE 'vmx|svm' /proc/cpuinfo; then
	accel=(--disable-kvm)
fi
while getopts hk:t option; do
	case $option in
	k) kernel=$OPTARG ;;
	t) accel=(--disable-kvm) ;;
	h) usage; exit ;;
	*) usage >&2; exit $KSFT_FAIL ;;
	esac
done
shift $((OPTIND - 1))

PATH=$PATH:/usr/sbin:/sbin
for program in vng mkfs.ext4; do
	command -v $program >/dev/null || quit $KSFT_SKIP "$program is not installed"
done
[[ -f $kernel || -f $kernel/vmlinux ]] || quit $KSFT_FAIL "no built kernel at $kernel; see -h"

# virtme-ng hands its paths to a shell unquoted, so it gets only links with plain names.
work=$(mktemp -d /tmp/lru_gen.XXXXXX)
trap 'rm -rf "$work"' EXIT
ln -s "$(realpath "$kernel")" "$work/kernel"
ln -s "$self" "$work/vmtest"

mkdir "$work/bin"
make -s -C "$tests" -j"$(nproc)" OUTPUT="$work/bin" lru_gen_tests >&2
if (($#)); then
	[[ -f $work/bin/$1 ]] || quit $KSFT_FAIL "$1 is not an lru_gen test"
	printf '%s\0' "./$1" "${@:2}"
else
	printf '%s\0' "$tests/run_vmtests.sh" -t lru_gen
fi >"$work/command"

truncate -s 1G "$work/disk"
truncate -s 256M "$work/swap"
mkfs.ext4 -q "$work/disk"

# A warning becomes a panic, and a panic becomes status 255. The pipes are for
# QEMU, which reopens its outputs and would truncate a file.
status=0
timeout $TIME_LIMIT vng --run "$work/kernel" "${accel[@]}" --force-9p --verbose \
	--memory 384M --cpus 2,sockets=2 --numa 192M,cpus=0 --numa 192M,cpus=1 \
	--disk "$work/disk" --disk "$work/swap" --append "panic_on_warn=1 oops=panic" \
	--exec "$work/vmtest --in-guest $work 2>&1" \
	</dev/null 2> >(cat >"$work/console") | cat || status=$?

case $status in
0 | "$KSFT_FAIL" | "$KSFT_SKIP") exit $status ;;
esac
tail -n 100 "$work/console" >&2
quit $KSFT_FAIL "the guest crashed, hung or did not start (status $status)"
