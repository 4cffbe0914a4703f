/* whorl machine */
#include "cli/command.h"
#include "cli/peak.h"

#include <stdio.h>

void command_machine(Invocation *call) {
    Machine m = machine_current(call->context);
    printf("name = %s\nisa = %s\nvector_bytes = %d\nregisters = %d\nvector_pipes = %d\nline_bytes = %d\n", m.name,
           isa_name(m.isa), m.vector_bytes, m.registers, m.vector_pipes, m.line_bytes);
    for (int level = 0; level < CACHE_LEVELS; level++)
        printf("l%d_bytes = %lld\nl%d_ways = %d\n", level + 1, (long long)m.cache[level].bytes, level + 1,
               m.cache[level].ways);
    for (int bytes = sizeof(double); bytes >= (int)sizeof(float); bytes /= 2)
        printf("measured_peak_gflops_f%d = %.1f\n", 8 * bytes, 1e-9 * measure_peak(call->context, &(Target){m, bytes}));
}
