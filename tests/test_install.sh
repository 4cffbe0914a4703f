#!/usr/bin/env bash
# Installs the build in $1, and uses it from outside the checkout.
set -euxo pipefail
consumer=$(dirname "$(realpath "$0")")/consumer
cd "$(mktemp -d)"
trap 'rm -rf "$PWD"' EXIT
cmake --install "$1" --prefix "$PWD/prefix"

cmake -S "$consumer" -B build -DCMAKE_PREFIX_PATH="$PWD/prefix"
cmake --build build
build/with_whorl
build/with_whorl_static

read -ra flags < <(PKG_CONFIG_PATH=prefix/lib/pkgconfig pkg-config --cflags --libs whorl)
c++ -x c++ "$consumer/main.c" "${flags[@]}" -o from_cpp
LD_LIBRARY_PATH=prefix/lib ./from_cpp

prefix/bin/whorl verify 'DFT(12)'
for name in libfftw3 libfftw3f libfftw3_threads libfftw3f_threads; do
    [[ $(ldd prefix/lib/whorl-fftw/$name.so.3) == *"$PWD/prefix/lib/"*libwhorl* ]]
done
[ -z "$(nm -D --defined-only prefix/lib/libwhorl.so | awk '$3 !~ /^whorl_/')" ]
[ -z "$(objdump -p prefix/lib/libwhorl.so | awk '$1 == "NEEDED" && $2 !~ /^(libc|libm|libpthread|ld-linux)[.-]/')" ]
strip -o stripped.so prefix/lib/libwhorl.so
[ "$(stat -c %s stripped.so)" -lt 1000000 ]
