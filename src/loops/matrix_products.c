/* Lowers a call of the BLAS, which takes matrices whose rows or columns are contiguous. */
#include "loops/lowering.h"

#include "base/integers.h"
#include "loops/pass.h"

/* False if the BLAS cannot take it where it lies. */
static bool describe(Lowering *l, const Nest *nest, const Port *port, int64_t rows, int64_t columns, int64_t *pitch,
                     int64_t *is_column_major) {
    View view = *port_data(port);
    view_isolate(l->context, nest, &view, (Range){rows, columns}, false);
    if (port->count > 1 || view.map || view.is_folded || !view.is_real ||
        view.digit_count != (rows > 1) + (columns > 1))
        return false;
    int64_t down = rows > 1 ? view.digits[0].stride.address : 1,
            along = columns > 1 ? view.digits[rows > 1].stride.address : 1;
    *is_column_major = along != 1;
    *pitch = along != 1 ? along : rows > 1 ? down : columns;
    return (along == 1 || down == 1) && *pitch >= (along == 1 ? columns : rows) && *pitch <= INT32_MAX;
}

void lower_gemm(Lowering *l, const Term *gemm, const Site *site) {
    const Nest *nest = &site->nest;
    BuffersInUse before = l->used;
    MatrixShape *s = COPY(l->context, MatrixShape, (&(MatrixShape){gemm->param[0], gemm->param[1], gemm->param[2]}), 1);
    const Port given[] = {site->from, site->to, second_array(l, nest)};
    const int64_t rows[] = {s->m, s->m, s->k}, columns[] = {s->k, s->n, s->n};
    Kernel call = {gemm, {l->target->real_bytes, 1}, .stream_count = LENGTH(given), .matrices = s};
    Port ports[LENGTH(given)];
    for (int i = 0; i < LENGTH(given); i++) {
        bool overwrites = i == STREAM_OUT && ports_share_memory(&site->from, &site->to);
        ports[i] = given[i];
        if (overwrites || !describe(l, nest, &ports[i], rows[i], columns[i], &s->pitch[i], &s->is_column_major[i])) {
            ports[i] = new_buffer(l, nest, (Shape){rows[i] * columns[i], true});
            s->pitch[i] = columns[i];
            s->is_column_major[i] = false;
            if (i != STREAM_OUT) lower_copy(l, &(Site){*nest, given[i], ports[i]});
        }
        call.streams[i] = port_stream(l->context, nest, &ports[i], l->target->real_bytes);
        call.streams[i].offset += port_data(&ports[i])->origin.address * l->target->real_bytes;
    }
    append_kernel(l, COPY(l->context, Kernel, &call, 1));
    if (ports[STREAM_OUT].tracks != site->to.tracks) lower_copy(l, &(Site){*nest, ports[STREAM_OUT], site->to});
    l->used = before;
}
