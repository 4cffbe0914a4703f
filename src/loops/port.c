#include "loops/port.h"

#include "loops/stages.h"

Port port_create(Context *context, Memory memory, int64_t buffer, View data) {
    return (Port){memory, buffer, COPY(context, Track, &(Track){.view = data}, 1), 1,
                  .expendable = memory == MEMORY_SCRATCH || memory == MEMORY_SHARED};
}

Port port_copy(Context *context, Port port) {
    port.tracks = COPY(context, Track, port.tracks, port.count);
    return port;
}

bool port_mixes_parts(const Port *port) {
    for (int i = 0; i < port->count; i++)
        if (track_is_complex(&port->tracks[i])) return true;
    return false;
}

bool port_is_real(const Port *port) { return port_data(port)->is_real && !port_mixes_parts(port); }

bool port_accepts(const Port *port, const Term *move, bool backwards) {

    if (move->second.length) return port->count == 1; /* it takes a pointer register */
    if (!regroups_parts(move))
        return term_is(move, IS_SELECTION) ? !backwards || term_is(move, IS_SCATTERABLE) : port->count <= MAX_DIAGONALS;
    /* A scatter has nothing to write zero imaginary parts from. */
    return !port_mixes_parts(port) && (!backwards || move->kind == TERM_PACK || port_data(port)->is_real);
}

static View moved(Context *context, const Nest *nest, View view, int64_t outer, const Term *move, bool backwards) {
    if (!regroups_parts(move)) return view_select(context, nest, view, outer, move, backwards);
    if (move->kind != TERM_REAL)
        return ((move->kind == TERM_PACK) != backwards ? view_packed : view_unpacked)(context, nest, view, outer,
                                                                                      move->param[0]);
    view.imaginary = (Stride){0, 0};
    view.is_real = true;
    return view;
}

Port port_move(Context *context, const Nest *nest, Port port, int64_t outer, const Term *move, bool backwards) {
    if (is_streaming(move)) {
        port.is_far = true;
        port.bypasses = backwards && move->kind == TERM_BYPASS;
        return port;
    }
    port = port_copy(context, port);
    port.expendable &= term_is(move, IS_SCATTERABLE) && move->kind != TERM_INVERSE;
    for (int i = 0; i < port.count; i++) {
        View *view = &port.tracks[i].view;
        *view = moved(context, nest, *view, outer, move, backwards);
        view->is_real &= i == 0; /* a diagonal scales both parts */
    }
    return port;
}

Port port_slice(Context *context, const Nest *nest, Port port, int64_t start, int64_t length) {
    port = port_copy(context, port);
    for (int i = 0; i < port.count; i++)
        port.tracks[i].view = view_slice(context, nest, port.tracks[i].view, start, length);
    return port;
}

Port port_scale(Context *context, const Nest *nest, Port port, int64_t outer, const Diagonal *diagonal,
                const Port *operand) {
    int64_t size = diagonal->term->rows, inner = view_length(port_data(&port)) / outer / size;
    int64_t unit = operand && size > 1 ? port_data(operand)->digits[0].stride.address : 1;
    Digit digits[] = {{outer, {0, 0}}, {size, {unit, 0}}, {inner, {0, 0}}};
    Track tracks[] = {{.diagonal = NULL},
                      {view_create(context, nest, digits, LENGTH(digits)), diagonal, .operand = operand}};
    return port_with_diagonals(context, port, (Port){.tracks = tracks, .count = LENGTH(tracks)});
}

Port port_with_diagonals(Context *context, Port port, Port other) {
    Track *tracks = NEW(context, Track, port.count + other.count);
    for (int i = 0; i < port.count; i++) tracks[i] = port.tracks[i];
    for (int i = 1; i < other.count; i++) tracks[port.count++] = other.tracks[i];
    port.tracks = tracks;
    return port;
}
