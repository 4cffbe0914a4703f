/* All that distributed plans ask of the ranks' network. libwhorl_mpi provides it, which keeps the core free of MPI. */
#pragma once

#include "dist/messages.h"
#include "whorl_dist.h"

/* One exchange, on one rank. */
typedef struct {
    Messages sides[2];
    int chunks, item_reals, real_bytes;
    bool is_collective;
    int64_t colour;
} Shipment;

typedef struct Route Route;
typedef enum { AMONG_ALL, WITHIN_NODE } Among;

/* Each function is collective, but for is_on_node and route_create. */
typedef struct whorl_network Network;
struct whorl_network {
    int rank, ranks;
    int node_rank, node_ranks; /* after form_nodes */
    void (*form_nodes)(Network *, int most_ranks);
    bool (*is_on_node)(Network *, int rank);
    void (*barrier)(Network *, Among);
    void (*minimum)(Network *, Among, int64_t *values, int count);
    void (*broadcast)(Network *, Among, void *bytes, int count, int root);
    /* Sends a note to each of some ranks, which do not expect it. Returns how many came here, in *heard, which goes to
     * free(); or -1 if there was no memory. */
    int64_t (*tell)(Network *, Messages to, const int64_t *note, int words, int64_t **heard);

    Route *(*route_create)(Network *, const Shipment *); /* NULL if there is no memory */
    void (*route_connect)(Route *);
    /* These two return the seconds that they spent on copies. */
    double (*route_start)(Route *, int chunk, const void *from, void *to);
    double (*route_finish)(Route *);
    void (*route_destroy)(Route *);
    void (*destroy)(Network *);
};
