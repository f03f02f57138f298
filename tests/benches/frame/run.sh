#!/usr/bin/env bash
# Times a textured, lit frame on the driver and on lavapipe, and fails unless both draw the same
# picture and the driver is within 30 times of lavapipe. docs/drawing.md has the method.
#
# Usage: run.sh [DRIVER.so]. It needs cc, glslangValidator, the Vulkan loader, and SHC_PEER_DATA.
set -euo pipefail

here=$(dirname "$(realpath "$0")")
driver=$(realpath "${1:-$here/../../../target/release/libvulkan_shc.so}")
lavapipe=${SHC_PEER_DATA:?}/mesa/usr/lib/x86_64-linux-gnu/libvulkan_lvp.so
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
cd "$work"

cc -O1 -Wall -Wextra -Werror -o host "$here/host.c" -lvulkan -lm
glslangValidator --quiet -V -o vert.spv "$here/scene.vert"
glslangValidator --quiet -V -o frag.spv "$here/scene.frag"

# Draws so many frames with a library, and leaves NAME.times and NAME.ppm.
measure() {
    local name=$1 library=$2 frames=$3
    printf '{"file_format_version": "1.0.0", "ICD": {"library_path": "%s", "api_version": "1.3.0"}}' \
        "$library" >"$name.json"
    VK_ICD_FILENAMES=$work/$name.json ./host vert.spv frag.spv "$frames" "$name.ppm" >"$name.times"
}
measure lavapipe "$lavapipe" 500
measure shc "$driver" 50

bytes() { od -An -v -tu1 -w1 "$1"; }
paste <(bytes shc.ppm) <(bytes lavapipe.ppm) | awk '
    { squares += ($1 - $2) ^ 2 }
    END {
        error = sqrt(squares / NR)
        printf "the pictures differ by %.2f of 255, as a root mean square\n", error
        exit error > 2
    }'
paste shc.times lavapipe.times | awk '{
    printf "on the clock: %.2f ms, lavapipe %.2f ms, %.1f times\n", $1, $3, $1 / $3
    printf "CPU time:     %.2f ms, lavapipe %.2f ms, %.1f times\n", $2, $4, $2 / $4
    exit $1 / $3 > 30
}'
