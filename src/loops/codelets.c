/* Lowers a kernel where only a catalogue's codelets are fast. If none has the kernel with all that its ports do, one
 * end or both become copies, and a copy goes element by element. What still has no codelet is left to the interpreter.
 */
#include "base/integers.h"
#include "loops/lower.h"
#include "loops/lowering.h"
#include "loops/pass.h"

/* In operations: for each element of a copy, and for the call. */
static const double COPIED_ELEMENT = 8, CALL = 60;

/* NULL if there is no codelet. What it saves over the next way is so many copied elements, or with none, the
 * interpreter. */
static Kernel *codelet_for(Lowering *l, const Term *body, const Site *site, int64_t elements_saved) {
    const Catalogue *catalogue = l->target->machine.catalogue;
    Program before = l->program;
    Kernel *kernel = pass_kernel(l->terms, l->target, &l->program, &site->nest, body, site->from, site->to);
    uint64_t key = block_key(&kernel->block);
    const KeyedCodelet *found = catalogue_find(catalogue, key);
    double gain = elements_saved ? CALL + COPIED_ELEMENT * (double)elements_saved
                                 : (double)INTERPRETER_SLOWDOWN * kernel->block.ops.count;
    for (int d = 0; d < site->nest.depth; d++) gain *= (double)site->nest.trips[d];
    if (catalogue->witness) catalogue->witness->saw(catalogue->witness, body, &kernel->block, key, gain);
    if (!found) l->program = before; /* without its tables */
    kernel->codelet = found ? found->codelet : NULL;
    return found ? kernel : NULL;
}

static Port with_lanes_as_digit(Lowering *l, Port port, int lanes) {
    port = port_copy(l->context, port);
    for (int i = 0; i < port.count; i++) {
        View *view = &port.tracks[i].view;
        view->digits = COPY(l->context, Digit, (&(Digit){lanes, view->lane}), 1);
        view->digit_count = 1;
        view->lane = (Stride){0, 0};
    }
    return port;
}

static bool lower_one_copy(Lowering *l, const Term *one, const Site *site) {
    int lanes = site->nest.lanes;
    Kernel *found = codelet_for(l, one, site, lanes > 1 ? lanes : 0);
    if (found) append_kernel(l, found);
    if (found || lanes == 1) return found != NULL;
    Site apart = {site->nest, with_lanes_as_digit(l, site->from, lanes), with_lanes_as_digit(l, site->to, lanes)};
    apart.nest.lanes = 1;
    lower(l, kron(l->terms, kernel(l->terms, one), identity(l->terms, lanes)), &apart);
    return true;
}

enum { COPIES_IN = 1, COPIES_OUT = 2, COPIES_BOTH = 3 };

int plain_lanes(const Target *target, const Term *body, int instances) {
    int whole = vector_elements(target);
    return body->lanes ? instances : instances > whole || (whole > 1 && !term_is(body, IS_LINEAR)) ? 2 * whole : whole;
}

/* Between two buffers, the kernel works on whole vectors, whatever the spare lanes hold: so one codelet serves. */
static bool lower_with_copies(Lowering *l, const Term *body, const Site *site, int copies) {
    BuffersInUse before = l->used, most = {l->program.scratch_bytes, l->program.shared_bytes};
    Site inner = *site;
    if (copies == COPIES_BOTH) inner.nest.lanes = plain_lanes(l->target, body, site->nest.lanes);
    if (copies & COPIES_IN) inner.from = new_buffer(l, &inner.nest, (Shape){body->columns, term_is(body, TAKES_REAL)});
    if (copies & COPIES_OUT) inner.to = new_buffer(l, &inner.nest, (Shape){body->rows, term_is(body, GIVES_REAL)});
    int64_t saved = (copies & COPIES_IN ? 0 : body->columns) + (copies & COPIES_OUT ? 0 : body->rows);
    Kernel *kernel = codelet_for(l, body, &inner, saved);
    if (kernel) {
        if (copies & COPIES_IN) lower_copy(l, &(Site){site->nest, site->from, inner.from});
        append_kernel(l, kernel);
        if (copies & COPIES_OUT) lower_copy(l, &(Site){site->nest, inner.to, site->to});
    } else {
        l->program.scratch_bytes = most.scratch_bytes;
        l->program.shared_bytes = most.shared_bytes;
    }
    l->used = before;
    return kernel != NULL;
}

bool lower_to_codelets(Lowering *l, const Term *body, const Site *site) {
    if (body->kind == TERM_IDENTITY && body->rows == 1) return lower_one_copy(l, body, site);
    bool only_moves = term_is(body, IS_MOVE);
    for (int copies = 0; copies <= (only_moves ? 0 : COPIES_BOTH); copies++)
        if (lower_with_copies(l, body, site, copies)) return true;
    if (only_moves) lower_product(l, body, site);
    return only_moves;
}
