#!/usr/bin/env bash
# Installs the C libraries that cargo has built, their header and their pkg-config file.
# Usage: install.sh PREFIX [BUILD_FOLDER]. DESTDIR, if set, goes before every path that is written.
set -euo pipefail

here=$(dirname "$0")
prefix=$(realpath -m "${1:?usage: install.sh PREFIX [BUILD_FOLDER]}")
built=${2:-$here/../../target/release}
root=${DESTDIR:-}$prefix

install -D -m 644 "$here/include/shc.h" "$root/include/shc.h"
install -D -m 644 "$built/libshc_capi.a" "$root/lib/libshc_capi.a"
install -D -m 755 "$built/libshc_capi.so" "$root/lib/libshc_capi.so.0"
ln -sf libshc_capi.so.0 "$root/lib/libshc_capi.so"

mkdir -p "$root/lib/pkgconfig"
{
    printf 'libdir=%s/lib\nincludedir=%s/include\n' "${prefix// /\\ }" "${prefix// /\\ }"
    grep -v -e '^libdir=' -e '^includedir=' "$built/shc.pc"
} >"$root/lib/pkgconfig/shc.pc"
