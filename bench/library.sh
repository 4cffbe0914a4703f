#!/usr/bin/env bash
# Races a generated general-size library, behind Whorl's FFTW interface, against the system's FFTW.
#   bench/library.sh BUILD FOLDER CASES [options of whorl gen --library]
set -euo pipefail
here=$(dirname "$(realpath "$0")")
build=$1 folder=$2 cases=$3
shift 3
"$build/whorl" gen --library -o "$folder" "$@"
make -s -C "$folder" -j "$(nproc)"
size -t "$folder"/codelets?.o | tail -1
for single in "" f; do
    cc -O2 -D_GNU_SOURCE ${single:+-DWHORL_FFTW_SINGLE} -fPIC -shared -Wl,-Bsymbolic -I"$folder/include" -I"$build/include/whorl-fftw" \
        "$here"/../src/fftw/*.c "$folder/libwhorl.a" -lm -pthread -o "$folder/libfftw3$single.so.3"
done
cc -O2 -D_GNU_SOURCE -o "$folder/race" "$here/race/race.c" -ldl -lm
system=$(dirname "$(realpath "$(cc -print-file-name=libfftw3.so.3)")")
"$folder/race" "whorl=$folder/libfftw3.so.3,$folder/libfftw3f.so.3:estimate" "fftw=$system/libfftw3.so.3,$system/libfftw3f.so.3" <"$cases"
