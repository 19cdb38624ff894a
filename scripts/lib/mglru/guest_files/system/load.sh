# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
#
# A container's work, in rounds until /data/stop exists. It fails if it reads wrong data.

set -e
cd /data
STEPS=300
seed=0
while :; do
	md5sum -c blob.md5
	# On overlayfs this copies the file up, so both layers get read.
	touch blob
	seed=$((seed + 2))
	churner . $seed $STEPS &
	churner . $((seed + 1)) $STEPS
	wait $!
	md5sum -c blob.md5
	[ ! -e stop ] || exit 0
done
