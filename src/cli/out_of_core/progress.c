#include "cli/out_of_core/progress.h"

#include <stdio.h>
#include <unistd.h>

struct Progress {
    bool is_shown;
    int trips, last_trip, last_percent;
    int width; /* of the widest line so far */
};

static void wipe(void *object) {
    const Progress *progress = object;
    if (progress->width) fprintf(stderr, "\r%*s\r", progress->width, "");
}

Progress *progress_start(Context *context, int trips) {
    Progress *progress = context_owned(context, sizeof *progress, wipe);
    *progress = (Progress){.is_shown = isatty(STDERR_FILENO), .trips = trips, .last_trip = -1};
    return progress;
}

void progress_show(Progress *p, int trip, double fraction_of_trip) {
    static const char bar[] = "##############################";
    enum { BAR = sizeof bar - 1 };
    int percent = (int)(100 * (trip + fraction_of_trip) / p->trips);
    if (!p->is_shown || (trip == p->last_trip && percent == p->last_percent)) return;
    char stage[40] = "waiting for the disk";
    if (trip < p->trips) snprintf(stage, sizeof stage, "trip %d of %d", trip + 1, p->trips);
    int width = fprintf(stderr, "\r[%-*.*s] %3d%%  %s", BAR, BAR * percent / 100, bar, percent, stage) - 1;
    p->width = width > p->width ? width : p->width;
    p->last_trip = trip;
    p->last_percent = percent;
}
