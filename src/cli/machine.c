/* whorl machine */
#include "cli/command.h"
#include "cli/model/rates.h"

#include "dist/decide.h"
#include <stdio.h>

static Description describe_host(Context *context) {
    Machine machine = machine_current(context);
    machine.cores = machine_cores(&machine);
    machine.last_cache_cores = sharing_last_cache(&machine, machine.cores);
    return (Description){machine, measure_rates(context, &machine), usual_cluster(context, machine.cores).network};
}

void command_machine(Invocation *call) {
    Description description = call->described ? *call->described : describe_host(call->context);
    Text text = text_create(call->context);

    description_print(&text, &description);
    fputs(text.bytes, stdout);
}
