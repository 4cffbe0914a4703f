/* What the cores of a DMA program do, as data. Printed programs carry this text. */
#ifndef WHORL_DMA_SCRIPT_INCLUDED
#define WHORL_DMA_SCRIPT_INCLUDED

#include <stdint.h>

enum { DMA_AXES = 4, DMA_LOOPS = 8 };
enum { DMA_INPUT, DMA_OUTPUT, DMA_STORES };

/* An array: the caller's input or output in main memory, or one whose blocks are dealt out to the stores in turn. */
typedef struct {
    int64_t place, element_bytes;
    int64_t block;              /* in elements */
    int64_t offset;             /* in each arena */
    int64_t copies, copy_bytes; /* the rounds use so many in turn */
} dma_array;

/* The box of an array that a panel reads or writes. A buffer holds it densely, outermost axis first. */
typedef struct {
    dma_array array;
    int64_t is_at_hand; /* it lies in the core's own store, and needs no buffer */
    int64_t is_skewed;  /* each core starts at another place on the outermost axis */
    int64_t tiled;      /* the axis that the last tile has less of */
    int64_t count[DMA_AXES], stride[DMA_AXES];
    int64_t step[DMA_LOOPS]; /* from one panel to the next */
} dma_side;

typedef struct {
    const void *data;
    int64_t offset, bytes;
} dma_table;

/* One trip over the data. Its panels are counted through some loops, of which the first and fastest is over tiles. */
typedef struct {
    dma_side sides[2];
    int64_t loops[DMA_LOOPS], last_tile;
    int64_t panels, run; /* so many in a row go to one core */
    int64_t twiddle_loop, twiddle_bytes, table_count;
    const void *twiddles; /* so many bytes for each value of that loop */
    const dma_table *tables;
    void (*pass)(const void *in, const void *twiddles, void *out, char *work);
} dma_trip;

/* Each round makes all the trips. A slot has a panel's buffers, and with two the next panel is in flight. */
typedef struct {
    int64_t cores, rounds, trip_count, slots, most_bytes, starts_with_barrier;
    int64_t buffers[2][2], twiddles[2]; /* by slot, and by side */
    const dma_trip *trips;
} dma_script;

#endif
