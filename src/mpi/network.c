#include "mpi/network.h"

#include "mpi/refusal.h"

#include "whorl_mpi.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    Network network;
    MPI_Comm comms[2]; /* by Among */
    MPI_Group groups[2];
    PackingRoom room;
    int tellings;
} Communicator;

static Communicator *communicator(Network *network) { return (Communicator *)network; }

static void form_nodes(Network *network, int most_ranks) {
    Communicator *c = communicator(network);
    MPI_Comm whole_node = MPI_COMM_NULL;
    MPI_Comm_split_type(c->comms[AMONG_ALL], MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &whole_node);
    MPI_Comm_rank(whole_node, &network->node_rank);
    c->comms[WITHIN_NODE] = whole_node;
    if (most_ranks) {
        MPI_Comm_split(whole_node, network->node_rank / most_ranks, 0, &c->comms[WITHIN_NODE]);
        MPI_Comm_free(&whole_node);
    }
    MPI_Comm_rank(c->comms[WITHIN_NODE], &network->node_rank);
    MPI_Comm_size(c->comms[WITHIN_NODE], &network->node_ranks);
    for (Among among = AMONG_ALL; among <= WITHIN_NODE; among++) MPI_Comm_group(c->comms[among], &c->groups[among]);
}

static bool is_on_node(Network *network, int rank) {
    const MPI_Group *groups = communicator(network)->groups;
    int there = MPI_UNDEFINED;
    MPI_Group_translate_ranks(groups[AMONG_ALL], 1, &rank, groups[WITHIN_NODE], &there);
    return there != MPI_UNDEFINED;
}

static void barrier(Network *network, Among among) { MPI_Barrier(communicator(network)->comms[among]); }

static void minimum(Network *network, Among among, int64_t *values, int count) {
    if (count) MPI_Allreduce(MPI_IN_PLACE, values, count, MPI_INT64_T, MPI_MIN, communicator(network)->comms[among]);
}

static void broadcast(Network *network, Among among, void *bytes, int count, int root) {
    MPI_Bcast(bytes, count, MPI_BYTE, root, communicator(network)->comms[among]);
}

/* A synchronous send ends when it is received, so once every rank has entered the barrier, all notes are in. */
static int64_t tell(Network *network, Messages to, const int64_t *note, int words, int64_t **heard) {
    Communicator *c = communicator(network);
    MPI_Comm comm = c->comms[AMONG_ALL];
    MPI_Request *sends = calloc((size_t)to.count + 1, sizeof(MPI_Request)), all_sent = MPI_REQUEST_NULL;
    int64_t count = 0, room = 0, received[words];
    int tag = 2 + c->tellings++ % 2, is_done = 0, is_sent = 0;
    bool has_room = sends;
    for (int i = 0; i < to.count && sends; i++)
        MPI_Issend(note, words, MPI_INT64_T, (int)to.items[i].peer, tag, comm, &sends[i]);
    while (!is_done) {
        int has_come = 0;
        MPI_Status status;
        MPI_Iprobe(MPI_ANY_SOURCE, tag, comm, &has_come, &status);
        if (has_come) {
            MPI_Recv(received, words, MPI_INT64_T, status.MPI_SOURCE, tag, comm, MPI_STATUS_IGNORE);
            int64_t *more = count < room ? *heard : realloc(*heard, (size_t)(room = 2 * count + 1) * sizeof received);
            has_room &= more != NULL;
            if (more) *heard = more;
            if (has_room) memcpy(more + words * count++, received, sizeof received);
        } else if (is_sent) {
            MPI_Test(&all_sent, &is_done, MPI_STATUS_IGNORE);
        } else {
            MPI_Testall(sends ? to.count : 0, sends, &is_sent, MPI_STATUSES_IGNORE);
            if (is_sent) MPI_Ibarrier(comm, &all_sent);
        }
    }
    free(sends);
    return has_room ? count : -1;
}

static Route *new_route(Network *network, const Shipment *shipment) {
    return route_create(communicator(network)->comms[AMONG_ALL], &communicator(network)->room, shipment);
}

static void destroy(Network *network) {
    Communicator *c = communicator(network);
    for (Among among = AMONG_ALL; among <= WITHIN_NODE && is_mpi_running(); among++) {
        if (network->node_ranks) MPI_Group_free(&c->groups[among]);
        if (c->comms[among] != MPI_COMM_NULL) MPI_Comm_free(&c->comms[among]);
    }
    free(c->room.bytes);
    free(c);
}

Network *network_of(MPI_Comm comm) {
    Communicator *c = malloc(sizeof *c);
    if (!holds_on_all(c != NULL, comm) || !c) {
        free(c);
        return NULL;
    }
    *c = (Communicator){{.form_nodes = form_nodes,
                         is_on_node,
                         barrier,
                         minimum,
                         broadcast,
                         tell,
                         new_route,
                         route_connect,
                         route_start,
                         route_finish,
                         route_destroy,
                         destroy},
                        {MPI_COMM_NULL, MPI_COMM_NULL}};
    MPI_Comm_dup(comm, &c->comms[AMONG_ALL]);
    /* After an error of its own, MPI promises nothing, so no rank could be told. */
    MPI_Comm_set_errhandler(c->comms[AMONG_ALL], MPI_ERRORS_ARE_FATAL);
    MPI_Comm_rank(comm, &c->network.rank);
    MPI_Comm_size(comm, &c->network.ranks);
    return &c->network;
}

whorl_status whorl_mpi_plan_create_sized(whorl_dist_plan **plan, const whorl_problem *problem, size_t problem_size,
                                         const whorl_dist_options *options, size_t options_size, MPI_Comm comm,
                                         whorl_error *error) {
    if (plan) *plan = NULL;
    if (check_communicator(comm, error)) return WHORL_INVALID;
    Network *network = network_of(comm);
    if (!network) return refuse(error, WHORL_NO_MEMORY, "out of memory: a rank could not get room for the plan");
    return whorl_dist_create_on(network, plan, problem, problem_size, options, options_size, error);
}
