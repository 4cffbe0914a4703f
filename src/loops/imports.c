/* Lowers a call of the user's function, which takes two contiguous arrays that do not overlap. */
#include "loops/lowering.h"
#include "loops/pass.h"

static bool is_contiguous(const Port *port, bool is_real) {
    const View *view = port_data(port);
    bool is_plain = port->count == 1 && !view->map && !view->is_folded && view->is_real == is_real &&
                    (is_real || view->imaginary.address == 1);
    for (int64_t d = view->digit_count - 1, stride = is_real ? 1 : 2; d >= 0; stride *= view->digits[d--].size)
        is_plain &= view->digits[d].size == 1 || view->digits[d].stride.address == stride;
    return is_plain;
}

void lower_import(Lowering *l, const Term *import, const Site *site) {
    const Nest *nest = &site->nest;
    BuffersInUse before = l->used;
    Shape in = {import->columns, term_is(import, TAKES_REAL)}, out = {import->rows, term_is(import, GIVES_REAL)};
    bool reads_directly = is_contiguous(&site->from, in.is_real),
         writes_directly =
             is_contiguous(&site->to, out.is_real) && !(reads_directly && ports_share_memory(&site->from, &site->to));
    Port ports[] = {reads_directly ? site->from : new_buffer(l, nest, in),
                    writes_directly ? site->to : new_buffer(l, nest, out)};
    if (!reads_directly) lower_copy(l, &(Site){*nest, site->from, ports[STREAM_IN]});
    Kernel call = {import, {l->target->real_bytes, 1}, .stream_count = LENGTH(ports)};
    for (int s = 0; s < LENGTH(ports); s++) {
        call.streams[s] = port_stream(l->context, nest, &ports[s], l->target->real_bytes);
        call.streams[s].offset += port_data(&ports[s])->origin.address * l->target->real_bytes;
    }
    append_kernel(l, COPY(l->context, Kernel, &call, 1));
    if (!writes_directly) lower_copy(l, &(Site){*nest, ports[STREAM_OUT], site->to});
    l->used = before;
}
