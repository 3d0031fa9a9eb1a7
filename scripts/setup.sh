# shellcheck shell=bash
# Sourced by the other scripts: installs missing Debian or Ubuntu packages, and builds.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

program_packages=(
    gcc libc6-dev cmake ninja-build pkg-config
    libpango1.0-dev fonts-inter fonts-dejavu-core fonts-droid-fallback fonts-noto-color-emoji
    libavcodec-dev libavdevice-dev libavfilter-dev libavformat-dev libswscale-dev libheif-dev libpcre2-dev
    libsdl2-dev libsdl2-ttf-dev libepoxy-dev libjansson-dev libgl1-mesa-dri libdecor-0-plugin-1-cairo
    ocl-icd-opencl-dev pocl-opencl-icd libffmpeg-nvenc-dev libprotobuf-c-dev protobuf-c-compiler
)

# shellcheck disable=SC2034 # for the scripts that source this
test_packages=(
    "${program_packages[@]}" ffmpeg libcmocka-dev libx11-dev python3-numpy python3-pytest
    python3-pytest-timeout python-matplotlib-data ccache libavif-bin locales
    pulseaudio pulseaudio-utils xclip xdotool xvfb x11-xkb-utils libgl1 libglx-mesa0 libegl1 libgles2
)

as_root() {
    if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

install_missing() {
    local missing=() package
    for package in "$@"; do
        [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
            missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    echo "Installing: ${missing[*]}" >&2
    as_root apt-get update -qq
    as_root env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

# For a package that only some releases have. It needs the lists that install_missing fetches.
install_if_offered() {
    [[ $(apt-cache policy "$1") != *'Candidate: '[0-9]* ]] || install_missing "$1"
}

# build FOLDER [CMAKE_OPTION...]: all targets, or $BUILD_TARGET.
build() {
    local folder=$root/$1 first=()
    shift
    install_missing "${program_packages[@]}"
    install_if_offered libheif-plugin-libde265
    [[ -e $folder/CMakeCache.txt ]] || first=(-G Ninja)
    cmake -S "$root" -B "$folder" "${first[@]}" --log-level=WARNING "-DLUMAFUSE_WERROR=${CI:-OFF}" \
        "-DCMAKE_C_COMPILER_LAUNCHER=$(command -v ccache)" "$@"
    # With relative paths, a clone's objects are those of the checkout.
    CCACHE_BASEDIR=$root cmake --build "$folder" --parallel "$(nproc)" --target "${BUILD_TARGET:-all}"
}
