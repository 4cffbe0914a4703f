#include "loops/port.h"

Port port_create(Context *context, Memory memory, int64_t buffer, View data) {
    return (Port){memory, buffer, COPY(context, Track, &(Track){.view = data}, 1), 1};
}

Port port_copy(Context *context, Port port) {
    port.tracks = COPY(context, Track, port.tracks, port.count);
    return port;
}

Port port_select(Context *context, const Nest *nest, Port port, int64_t outer, const Term *selection, bool backwards) {
    port = port_copy(context, port);
    for (int i = 0; i < port.count; i++)
        port.tracks[i].view = view_select(context, nest, port.tracks[i].view, outer, selection, backwards);
    return port;
}

Port port_slice(Context *context, const Nest *nest, Port port, int64_t start, int64_t length) {
    port = port_copy(context, port);
    for (int i = 0; i < port.count; i++)
        port.tracks[i].view = view_slice(context, nest, port.tracks[i].view, start, length);
    return port;
}

Port port_scale(Context *context, const Nest *nest, Port port, int64_t outer, const Diagonal *diagonal, bool compact) {
    int64_t size = diagonal->term->rows, inner = view_length(port_data(&port)) / outer / size;
    Digit digits[] = {{outer, {0, 0}}, {size, {1, 0}}, {inner, {0, 0}}};
    Track *tracks = NEW(context, Track, port.count + 1);
    for (int i = 0; i < port.count; i++) tracks[i] = port.tracks[i];
    tracks[port.count++] = (Track){view_create(context, nest, digits, LENGTH(digits)), diagonal, compact};
    port.tracks = tracks;
    return port;
}
