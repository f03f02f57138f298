#!/usr/bin/env bash
# Measures the figures of docs/performance.md, and prints them as its tables. Run it on a quiet machine.
# Needs the shared folder beside this one, and Debian's clang-22, llvm-22, jq, gnuplot-nox, hyperfine and time.
set -euo pipefail
cd "$(dirname "$0")/.."

shared=${SHC_SHARED:-../shared}
peer=$shared/tools/peer
built=$(realpath -m "${CARGO_TARGET_DIR:-target}")
shc=$built/release/shc driver=$built/release/libvulkan_shc.so work=$built/figures
configs=(gfx900-64 gfx1010-64 gfx1030-32 gfx1100-64 gfx1200-32)

row() { printf '| %s ' "$@" && echo '|'; }
heading() { echo && row "$@" && printf '|---%.0s' "$@" && echo '|'; }
chip() { chip=(--target "${1%-*}" --wave "${1#*-}"); }

# A row of ratios: the kind of input, a configuration, and then the modules.
quality_row() {
    local input=$1 config=$2 report=$work/$part-$2-$1.txt
    shift 2
    chip "$config"
    "$peer" quality "${chip[@]}" --shc "$shc" --input "$input" "$@" >"$report" || true
    mapfile -t figures < <(tail -n 1 "$report" |
        jq '.compared, .failed, .instructions.geomean, .vgprs.geomean, .bytes.geomean')
    row "$config" "$input" "${figures[@]}"
}

quality() {
    heading Configuration Input Kernels Failed Instructions VGPRs Bytes
    for config in "${configs[@]}"; do
        for input in nir spv; do
            quality_row $input "$config" "$ggml"
        done
    done
}

images() {
    local modules=("$("$peer" workload graphics)"/*/*.comp.spv)
    heading Configuration Input Pipelines Failed Instructions VGPRs Bytes
    for config in "${configs[@]}"; do
        for input in nir spv; do
            quality_row $input "$config" "${modules[@]}"
        done
    done
}

# The geometric mean of the first folder's cycles over the second's, on the scripts that pass in both.
cycle_ratio() {
    for folder in "$1" "$2"; do
        env -C "$folder" "$shc" run --json "${chip[@]}" . 2>/dev/null || true
    done | jq -s 'map(select(.passed)) | group_by(.path) | map(select(length == 2) | .[0].cycles / .[1].cycles | log)
        | add / length | exp * 1000 | round / 1000'
}

cycles() {
    heading Configuration "Kernels from NIR" "Kernels from SPIR-V" "Conformance scripts from NIR"
    for config in "${configs[@]}"; do
        chip "$config"
        for to in nir aco; do
            for set in corpora/kernels "$shared/cts"; do
                out=$work/${set##*/}-$to/$config
                # The tool exits 1 for the scripts that it cannot convert.
                [[ -d $out ]] || "$peer" convert "${chip[@]}" --to $to --out "$out" "$set" >/dev/null || true
            done
        done
        row "$config" "$(cycle_ratio "$work"/kernels-{nir,aco}/"$config")" \
            "$(cycle_ratio corpora/kernels "$work/kernels-aco/$config")" "$(cycle_ratio "$work"/cts-{nir,aco}/"$config")"
    done
}

# The instructions and the vector registers of a kernel in an assembly listing.
listed() {
    awk -v name="$1" '$1 == name ":" { inside = 1 } $1 == ".amdhsa_kernel" { inside = 0; described = $2 == name }
        inside && /^\t[a-z]/ { count++ } described && $1 == ".amdhsa_next_free_vgpr" { print count; print $2 }' "$2"
}

llvm() {
    heading Kernel "Instructions, shc" "VGPRs, shc" "Instructions, LLVM" "VGPRs, LLVM"
    clang-22 --target=amdgcn-amd-amdhsa -mcpu=gfx942 -nogpulib -O3 -ffp-contract=fast -mllvm -amdgpu-internalize-symbols \
        -S -emit-llvm -o - corpora/twins.cl | llc-22 -O3 -o "$work/twins.s"
    for name in matmul-tiled reduce-tree mandelbrot; do
        sed -n '/^#version/,/^END/{/^END/!p}' corpora/kernels/$name.amber >"$work/$name.comp"
        "$shc" --target gfx942 --hsa "$work/$name.comp" >"$work/$name.s"
        mapfile -t figures < <(listed main "$work/$name.s" && listed "${name//-/_}" "$work/twins.s")
        row $name "${figures[@]}"
    done
}

speed() {
    heading Configuration "Geometric mean" Total "Worst kernels"
    for config in gfx1010-64 gfx1100-32; do
        chip "$config"
        "$peer" speed "${chip[@]}" --repeat 3 --driver "$driver" "$ggml" >"$work/speed-$config.txt"
        mapfile -t figures < <(tail -n 1 "$work/speed-$config.txt" | jq '.microseconds[]')
        row "$config" "${figures[@]}" "$(sed -n 's/.*worst //p' "$work/speed-$config.txt")"
    done
}

passes() {
    [[ -d $work/nir ]] || "$peer" dump --out "$work/nir" "$ggml" >/dev/null
    for folder in "$ggml" "$work/nir"; do
        heading "Pass, from ${folder##*/}" ms Share
        "$shc" "$folder" -j 1 --json --time-passes 2>&1 >/dev/null | awk '
            /^ / { next }
            !($1 in time) { order[count++] = $1 }
            { time[$1] += $2 }
            END { for (i = 0; i < count; i++) printf "| %s | %.0f | %.0f%% |\n", order[i], time[order[i]] / 1000, 100 * time[order[i]] / time["total"] }'
    done
}

processes() {
    hyperfine -N --warmup 20 --style basic /bin/true "$shc corpora/compute.nir"
    hyperfine -N --warmup 1 --style basic "$shc $ggml --json -j "{1,2}
}

memory() { SHC_BENCH=$ggml cargo bench -q -p shc-tests --bench memory; }

scaling() {
    heading Shape N "shc, ms" "RADV, ms" "shc, MB"
    : >"$work/scaling.txt"
    "$shared/tools/stress-shader" --list | while read -r shape usual _; do
        sizes=("$usual" $((10 * usual)))
        case $shape in
        far-branch) sizes=(16 160) ;;
        straight | diamonds | switch | nest) sizes+=($((100 * usual))) ;;
        loops) sizes+=(200) ;;
        esac
        for size in "${sizes[@]}"; do
            module=$work/$shape-$size.spv
            [[ -f $module ]] || "$shared/tools/stress-shader" "$shape" "$size" | glslangValidator -V --quiet --stdin -S comp -o "$module"
            kilobytes=$(/usr/bin/time -f %M "$shc" "$module" --json 2>&1 >/dev/null)
            # RADV gets 50 s and 8 GB. The tool gives no figures if that is not enough.
            both=$( (ulimit -v 8000000 && "$peer" speed --repeat 3 --driver "$driver" "$module") | sed -n 's|.*total \([0-9]*\) / \([0-9]*\),.*|\1 \2|p') || true
            read -r ours theirs <<<"${both:-$("$shc" "$module" --json --time-passes 2>&1 | awk '$1 == "total" { print $2 }') NaN}"
            echo "$shape $size $(($(stat -c %s "$module") / 4)) $ours $theirs" >>"$work/scaling.txt"
            read -r ours theirs < <(awk '{ printf "%.1f %s\n", $1 / 1000, $2 == "NaN" ? "none" : sprintf("%.0f", $2 / 1000) }' <<<"$ours $theirs")
            row "$shape" "$size" "$ours" "$theirs" $((kilobytes / 1000))
        done
        echo >>"$work/scaling.txt"
    done
    gnuplot <<PLOT
set terminal svg size 720,440 background "white"
set output "docs/scaling.svg"
set logscale xy
set key left top
set xlabel "Words of SPIR-V"
set ylabel "CPU time of a compile, ms"
plot "$work/scaling.txt" using 3:(\$5 / 1000) with linespoints linecolor "#c0392b" pointtype 6 title "RADV with ACO", \
    "" using 3:(\$4 / 1000) with linespoints linecolor "#2166ac" pointtype 7 pointsize 0.6 title "shc"
PLOT
}

mkdir -p "$work"
cargo build -q --release -p shc-cli -p shc-vulkan
ggml=$("$peer" workload ggml)
(($#)) || set -- quality images cycles llvm speed passes processes memory scaling
for part; do
    case $part in
    quality | images | cycles | llvm | speed | passes | processes | memory | scaling) "$part" ;;
    *) echo "usage: $0 [quality|images|cycles|llvm|speed|passes|processes|memory|scaling]..." >&2 && exit 2 ;;
    esac
done
