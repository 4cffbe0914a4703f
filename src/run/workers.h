/* The process's worker threads. They spin briefly after a task and then sleep. A caller never depends on them: it does
 * itself whatever no worker has begun, so a busy or oversubscribed machine only makes it serial. */
#pragma once

#include "whorl.h"

/* How many tasks can run at once. */
int processors_for_tasks(void);

/* Starts workers for that many tasks at once, as far as the processors and the system allow. */
void workers_prepare(int tasks);

/* Calls task(argument, i) for each i under count, and returns when all are done. */
void workers_run(whorl_task *task, void *argument, int count);
