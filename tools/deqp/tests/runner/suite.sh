#!/bin/sh
# Stands in for deqp-vk. The last word of a case's name says how it ends.
list=
for argument; do
    case $argument in --deqp-caselist-file=*) list=${argument#*=} ;; esac
done
if [ -z "$list" ]; then
    printf 'TEST: dEQP-VK.ssbo.%s\n' a.passes b.passes skips crashes hangs draws wrong.frag
    printf 'TEST: dEQP-VK.binding_model.shader_access.%s\n' a.reads_image b.reads_image c.passes wrong.rgen
    printf 'TEST: dEQP-VK.glsl.%s\n' vertex.passes frag.passes compute.wrong tess_eval.wrong builtin.precision.wrong
    exit
fi
while read -r name; do
    echo "$name $SHC_TARGET $SHC_WAVE" >>ran
    printf "\nTest case '%s'..\n" "$name"
    case $name in
    *.passes) echo "  Pass (right)" ;;
    *.skips) echo "  NotSupported (no feature)" ;;
    *.crashes) kill -KILL $$ ;;
    *.hangs) exec sleep 60 ;;
    *.draws) echo "shc: error: $SHC_TARGET has no graphics stage" >&2 && echo "  Fail (lost)" ;;
    *.reads_image)
        if [ "$SHC_TARGET" = gfx942 ]; then
            echo "shc: error: gfx942 has no image instructions" >&2 && echo "  Fail (no pipeline)"
        else
            echo "  Pass (right)"
        fi
        ;;
    *) echo "  Fail (wrong)" ;;
    esac
done <"$list"
