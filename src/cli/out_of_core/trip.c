#include "cli/out_of_core/trip.h"

#include "base/integers.h"

void trip_strides(const Trip *trip, int side, const int64_t *sizes, int64_t *strides) {
    for (int i = 0; i < trip->rank; i++) {
        strides[i] = 1;
        for (int j = 0; j < trip->rank; j++)
            if (trip->axes[j].place[side] > trip->axes[i].place[side]) strides[i] *= sizes[j];
    }
}

void trip_file_strides(const Trip *trip, int side, int64_t *strides) {
    int64_t sizes[MAX_TRIP_AXES] = {0};
    for (int i = 0; i < trip->rank; i++) sizes[i] = trip->axes[i].size[side];
    trip_strides(trip, side, sizes, strides);
}

int64_t trip_output_bytes(const Trip *trip) {
    const Window *window = &trip->window[OUT];
    int64_t bytes = item_bytes(trip->common.type, trip->is_real[OUT]);
    for (int i = 0; i < trip->rank; i++) bytes *= trip->axes[i].size[OUT];
    return window->length ? bytes / window->length * window->stored : bytes;
}

bool trip_stays_in_place(const Trip *trip) {
    for (const TripAxis *a = trip->axes; a < trip->axes + trip->rank; a++)
        if (a->place[IN] != a->place[OUT] || a->size[IN] != a->size[OUT] ||
            (a->whole[OUT] && a->whole[OUT] < a->size[OUT]))
            return false;
    return trip->is_real[IN] == trip->is_real[OUT] && !trip->window[IN].length && !trip->window[OUT].length;
}

static int64_t tile_count(const TripAxis *axis) {
    return axis->whole[IN] ? 1 : ceiling_division(axis->size[IN], axis->tile);
}

int64_t trip_panel_count(const Trip *trip) {
    int64_t count = 1;
    for (int i = 0; i < trip->rank; i++) count *= tile_count(&trip->axes[i]);
    return count;
}

Panel trip_panel(const Trip *trip, int64_t index) {
    Panel panel = {0};
    int64_t counts[MAX_TRIP_AXES] = {0}, strides[MAX_TRIP_AXES];
    for (int i = 0; i < trip->rank; i++) counts[i] = tile_count(&trip->axes[i]);
    trip_strides(trip, IN, counts, strides);
    for (int i = 0; i < trip->rank; i++) {
        const TripAxis *axis = &trip->axes[i];
        panel.first[i] = index / strides[i] % counts[i] * axis->tile;
        for (int side = IN; side <= OUT; side++)
            panel.extent[side][i] =
                axis->whole[side] ? axis->whole[side] : min64(axis->tile, axis->size[side] - panel.first[i]);
    }
    return panel;
}

int64_t panel_elements(const Trip *trip, const Panel *panel, int side) {
    int64_t elements = 1;
    for (int i = 0; i < trip->rank; i++) elements *= panel->extent[side][i];
    return elements;
}

int64_t panel_bytes(const Trip *trip, const Panel *panel, int side) {
    return panel_elements(trip, panel, side) * item_bytes(trip->common.type, trip->is_real[side]);
}

Packets panel_packets(const Trip *trip, const Panel *panel, int side) {
    Packets packets = {.elements = 1};
    int64_t in_file[MAX_TRIP_AXES], in_memory[MAX_TRIP_AXES], all = panel_elements(trip, panel, side);
    const int64_t *extent = panel->extent[side];
    trip_file_strides(trip, side, in_file);
    trip_strides(trip, side, extent, in_memory);
    for (int i = 0; i < trip->rank; i++) packets.start += panel->first[i] * in_file[i];
    for (int64_t covered = 1; covered < all;) {
        for (int i = 0; i < trip->rank; i++) {
            if (in_memory[i] != covered || extent[i] == 1) continue;
            covered *= extent[i];
            if (in_file[i] == in_memory[i]) {
                packets.elements = covered;
            } else {
                packets.count[packets.rank] = extent[i];
                packets.stride[packets.rank++] = in_file[i];
            }
        }
    }
    return packets;
}
