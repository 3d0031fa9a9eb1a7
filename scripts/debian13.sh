# shellcheck shell=bash
# Sourced after setup.sh: a Debian 13 system in a folder, for the scripts that test in it.

system=${root:?}/build-debian13

make_system() {
    install_missing debootstrap debian-archive-keyring
    as_root rm -rf --one-file-system "$system"
    as_root debootstrap --variant=minbase trixie "$system" ${MIRROR:+"$MIRROR"} >/dev/null
    as_root cp /etc/hosts "$system/etc/"
    echo force-unsafe-io | as_root tee "$system/etc/dpkg/dpkg.cfg.d/quick" >/dev/null
}

# Copies the files that git tracks, as they are now, to /lumafuse.
copy_project() {
    as_root mkdir -p "$system/lumafuse"
    git -C "$root" ls-files -z | tar -C "$root" --null -T - -c | as_root tar -C "$system/lumafuse" -xm
}

# in_system COMMAND: runs a line of bash in /lumafuse. Its mounts and processes end with it.
in_system() {
    # shellcheck disable=SC2016 # for the inner shell
    as_root unshare --mount --pid --fork --kill-child sh -ec '
        mount -t proc proc "$0/proc"
        mount --rbind /dev "$0/dev"
        mount --rbind /sys "$0/sys"
        exec chroot "$0" env -i -C /lumafuse HOME=/root LANG=C.UTF-8 PATH=/usr/sbin:/usr/bin \
            bash -ec "$1; exit"' "$system" "$1"
}
