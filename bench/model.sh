#!/usr/bin/env bash
# Prints the model's bound and prediction against the measured time, as a Markdown table. Run it on a quiet machine.
#   bench/model.sh [WHORL]
set -euo pipefail
whorl=${1:-$(dirname "$0")/../build/whorl}

row() {
    "$whorl" bench "$1" --type "$2" --threads "$3" | awk -v formula="$1" -v type="$2" -v threads="$3" '
        BEGIN { unit["s"] = 1; unit["ms"] = 1e-3; unit["us"] = 1e-6; unit["ns"] = 1e-9 }
        { gsub(/[,;]/, ""); shown[$1] = $2 " " $3; seconds[$1] = $2 * unit[$3] }
        $1 == "bound" { binds = $5 }
        END {
            if (!seconds["bound"]) exit 1
            printf "| `%s` | %s | %s | %s | %s | %s | %s | %.2f | %.2f |\n", formula, type, threads, binds, shown["bound"],
                shown["predicted"], shown["time"], seconds["time"] / seconds["bound"], seconds["time"] / seconds["predicted"]
        }'
}

echo '| formula | type | threads | bound by | bound | predicted | measured | over bound | over predicted |'
echo '| --- | --- | --: | --- | --: | --: | --: | --: | --: |'
row 'DFT(64)' f64 1
row 'DFT(1024)' f32 1
row 'DFT(1009)' f64 1
row 'DFT(16384)' f64 1
row 'DFT(262144)' f64 1
row 'DFT(4194304)' f64 1
row 'DFT(512,512)' f64 1
row 'DFT(2048,2048)' f32 1
row 'RDFT(65536)' f64 1
row 'I(4096) x DFT(1024)' f64 1
row 'DFT(262144)' f64 "$(nproc)"
row 'DFT(4194304)' f64 "$(nproc)"
