#include "gen/c/series.h"

enum { SHORT_LAGS = 16, RECENT = 8, SHORTEST_RUN = 4 };

typedef struct {
    int64_t lag, length;
} Run;

static Run longer_run(Run best, const int64_t *x, int64_t at, int64_t count, int64_t lag) {
    int64_t end = at;
    if (lag < 1 || 2 * lag > at || at + best.length == count) return best;
    while (end < count && x[end] == 2 * x[end - lag] - x[end - 2 * lag]) end++;
    return end - at > best.length ? (Run){lag, end - at} : best;
}

void series_append(Context *context, Series *series, const int64_t *values, int64_t count) {
    int64_t breaks[RECENT] = {0}, runs = 0; /* in nested loops, the distance from one of the last breaks is a period */
    int literals = -1;
    for (int64_t at = 0; at < count;) {
        Run best = {0, 0};
        for (int i = 0; i < SHORT_LAGS + RECENT; i++)
            best = longer_run(best, values, at, count, i < SHORT_LAGS ? i + 1 : at - breaks[i - SHORT_LAGS]);
        if (best.length >= SHORTEST_RUN) {
            PUSH(context, *series, -best.lag);
            PUSH(context, *series, best.length);
            breaks[runs++ % RECENT] = at += best.length;
            literals = -1;
            continue;
        }
        if (literals < 0) {
            literals = series->count;
            PUSH(context, *series, 0);
        }
        series->items[literals]++;
        PUSH(context, *series, values[at++]);
    }
}
