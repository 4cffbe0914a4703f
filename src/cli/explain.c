/* whorl explain */
#include "cli/command.h"
#include "cli/disassemble.h"
#include "cli/gen.h"
#include "cli/gpu.h"
#include "cli/ranks/ranks.h"
#include "gen/preamble.h"
#include "plan/explanation.h"

#include <stdio.h>

void command_explain(Invocation *call) {
    if (is_for_a_gpu(&call->options) || is_for_several_ranks(call)) {
        (is_for_a_gpu(&call->options) ? explain_for_gpu : explain_for_ranks)(call);
        return;
    }
    bool is_q15 = call->options.is_q15;
    Request request = is_q15 ? c_request_of(call, parse_given(call, NULL)) : *request_for(call, call->formula);
    const char *scaling =
        is_q15 ? formatted(call->context, "== scaling\n%s", scaling_line(call->context, &request)) : NULL;
    fputs(explained(&call->terms, &(Explanation){&request, call->options.stage, scaling, disassemble}), stdout);
}
