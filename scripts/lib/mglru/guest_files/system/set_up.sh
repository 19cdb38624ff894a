# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
#
# set_up.sh KERNEL_ARGUMENTS: finish the installation, in its first boot.

set -e

mkswap --label swap /dev/vda2
mkfs.xfs -q -L xfs /dev/vda3
mkfs.btrfs -q -L btrfs /dev/vda4
cat >>/etc/fstab <<END
LABEL=swap none swap defaults 0 0
LABEL=xfs /srv/xfs xfs defaults 0 0
LABEL=btrfs /srv/btrfs btrfs defaults 0 0
END

# Their work would fall into whichever test runs at the time.
systemctl mask apt-daily.timer apt-daily-upgrade.timer dpkg-db-backup.timer e2scrub_all.timer \
	fstrim.timer

# Some set a time limit of their own, which a busy host would make them miss.
mkdir -p /etc/systemd/system/service.d
printf '[Service]\nTimeoutStartSec=infinity\n' >/etc/systemd/system/service.d/patience.conf

mkdir -p /etc/default/grub.d
cat >/etc/default/grub.d/serial.cfg <<END
GRUB_TIMEOUT=0
GRUB_TERMINAL=serial
GRUB_CMDLINE_LINUX_DEFAULT="$1"
END
grub-install /dev/vda
update-grub
