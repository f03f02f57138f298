#!/bin/sh
# Stands in for deqp-vk. The last word of a case's name says how it ends.
list=
for argument; do
    case $argument in --deqp-caselist-file=*) list=${argument#*=} ;; esac
done
if [ -z "$list" ]; then
    printf 'TEST: dEQP-VK.ssbo.%s\n' a.passes b.passes skips crashes hangs reads_texture wrong.frag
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
    *.reads_texture) echo "shc: error: images are not supported" >&2 && echo "  Fail (no pipeline)" ;;
    *) echo "  Fail (wrong)" ;;
    esac
done <"$list"
