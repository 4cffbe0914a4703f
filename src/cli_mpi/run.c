/* whorl-mpi run. Each rank reads its own part. Rank 0 writes them all, so that the file appears whole or not at all. */
#include "base/drafts.h"
#include "base/files.h"
#include "base/integers.h"
#include "cli/job.h"
#include "cli/ranks/ranks.h"
#include "cli_mpi/commands.h"

#include <errno.h>
#include <mpi.h>
#include <string.h>
#include <sys/mman.h>

enum { PIECE_BYTES = 16 << 20 };

static int64_t in_fortran_order(const NpyHeader *header, int64_t index) {
    int64_t place = 0;
    for (int a = header->rank - 1; a >= 0; index /= header->shape[a--])
        place = place * header->shape[a] + index % header->shape[a];
    return place;
}

/* The share is one range of the array in C order. */
static Array read_share(Context *context, const Job *job, const whorl_share *share) {
    Array part = {job->in.type, job->in.is_real, 1, {share->elements}, share->elements};
    array_allocate(context, &part);
    NpyHeader header = job->input.header;
    int64_t item = header.item_bytes, first = whorl_share_index(share, 0);
    size_t bytes = (size_t)(job->input.offset + job->in.count * item);
    unsigned char *gathered = header.fortran_order ? NEW(context, unsigned char, part.count *item) : NULL;
    unsigned char *file = mmap(NULL, bytes, PROT_READ, MAP_PRIVATE, fileno(job->input.file), 0);
    if (file == MAP_FAILED) fail_on_file(context, job->input.path, strerror(errno));
    const unsigned char *data = file + job->input.offset;
    for (int64_t i = 0; i < part.count && gathered; i++)
        memcpy(gathered + i * item, data + in_fortran_order(&header, first + i) * item, (size_t)item);
    header.fortran_order = false;
    if (needs_conversion(&header, &part))
        array_convert(&header, gathered ? gathered : data + first * item, &part);
    else
        memcpy(part.data, gathered ? gathered : data + first * item, (size_t)array_bytes(&part));
    munmap(file, bytes);
    return part;
}

/* The parts come in the order of the ranks. After an error it still takes them all, so that no rank waits. */
static int write_shares(const Draft *draft, Text preamble, const Array *own, char *piece) {
    int error = draft
                    ? write_parts(draft->descriptor,
                                  (Part[]){{preamble.bytes, preamble.length}, {own->data, (size_t)array_bytes(own)}}, 2)
                    : 0;
    for (int rank = 1; draft && rank < crew.network->ranks; rank++) {
        for (int bytes = PIECE_BYTES; bytes == PIECE_BYTES;) {
            MPI_Status status;
            MPI_Recv(piece, PIECE_BYTES, MPI_BYTE, rank, 0, MPI_COMM_WORLD, &status);
            MPI_Get_count(&status, MPI_BYTE, &bytes);
            if (!error) error = write_parts(draft->descriptor, &(Part){piece, (size_t)bytes}, 1);
        }
    }
    for (int64_t done = 0; !draft && done <= array_bytes(own); done += PIECE_BYTES)
        MPI_Ssend((char *)own->data + done, (int)min64(array_bytes(own) - done, PIECE_BYTES), MPI_BYTE, 0, 0,
                  MPI_COMM_WORLD);
    return error;
}

void command_run_on_ranks(Invocation *call) {
    Context *context = call->context;
    const Options *o = &call->options;
    int ranks = crew.network->ranks;
    if (o->from || o->to || o->memory_bytes || o->order_file || o->transposition.count)
        context_fail(context, WHORL_INVALID,
                     "--from, --to, --memory, --unordered and --transpose do not apply to whorl-mpi run");
    Job job = job_for(call);
    if (!job.input.is_seekable || !is_replaceable(job.out_path))
        context_fail(context, WHORL_INVALID, "whorl-mpi run takes only regular files");
    whorl_dist_options options = dist_options_for(call, WHORL_SLABS, ranks);
    /* Not slabs, which a formula could override. */
    options.in = (whorl_distribution){WHORL_GRID};
    options.in.ranks[job.problem.batch_rank && job.problem.batch[0] == 1] = ranks;
    options.out = options.in;
    Text preamble = array_preamble(context, &job.out, job.out_is_raw);
    Draft *draft = crew.network->rank
                       ? NULL
                       : draft_create(context, job.out_path, (int64_t)preamble.length + array_bytes(&job.out));
    whorl_dist_plan *plan = dist_plan_for(call, &job.problem, &options);
    Array in = read_share(context, &job, whorl_dist_share(plan, false)),
          out = {job.out.type, job.out.is_real, .count = whorl_dist_share(plan, true)->elements};
    array_allocate(context, &out);
    char *piece = NEW(context, char, draft ? PIECE_BYTES : 0);
    crew_agree(&crew);
    whorl_dist_execute(plan, in.data, out.data);
    int error = write_shares(draft, preamble, &out, piece);
    if (error) fail_on_file(context, job.out_path, strerror(error));
    if (draft) draft_commit(context, draft);
}
