/* The MPI datatype for a message's shape. The shape is a number of levels, outermost first. Each has a number of runs,
 * and each run is five words, in which distances count reals: from `offset` on, `length` of the next level that lie
 * `stride` apart; and all that `count` times, `step` apart. `whorl gen --ranks` prints this file too. */
#include <mpi.h>
#include <stdint.h>
#include <stdlib.h>

/* It takes over the part. MPI is quickest where it is told that data is contiguous. */
static MPI_Datatype repeated_type(MPI_Datatype part, int64_t count, MPI_Aint distance) {
    MPI_Datatype whole = part;
    MPI_Aint lower = 0, extent = 0;
    if (count == 1) return part;
    MPI_Type_get_extent(part, &lower, &extent);
    if (extent == distance)
        MPI_Type_contiguous((int)count, part, &whole);
    else
        MPI_Type_create_hvector((int)count, 1, distance, part, &whole);
    MPI_Type_free(&part);
    return whole;
}

/* Adds to *start what the type leaves out. MPI_DATATYPE_NULL if there is no memory. */
static MPI_Datatype levels_type(const int64_t *level, int64_t levels, int item_reals, int real_bytes, MPI_Aint *start) {
    MPI_Datatype inner = MPI_DATATYPE_NULL, whole = MPI_DATATYPE_NULL;
    if (levels == 0) {
        MPI_Type_contiguous(item_reals, real_bytes == 4 ? MPI_FLOAT : MPI_DOUBLE, &whole);
        return whole;
    }
    int runs = (int)level[0];
    MPI_Datatype *parts = (MPI_Datatype *)calloc((size_t)runs, sizeof(MPI_Datatype));
    MPI_Aint *offsets = (MPI_Aint *)calloc((size_t)runs, sizeof(MPI_Aint));
    int *ones = (int *)calloc((size_t)runs, sizeof(int));
    if (parts && offsets && ones)
        inner = levels_type(level + 1 + 5 * level[0], levels - 1, item_reals, real_bytes, start);
    if (inner != MPI_DATATYPE_NULL) {
        const int64_t *run = level + 1;
        for (int r = 0; r < runs; r++, run += 5) {
            MPI_Type_dup(inner, &parts[r]);
            parts[r] = repeated_type(repeated_type(parts[r], run[1], run[2] * real_bytes), run[3], run[4] * real_bytes);
            offsets[r] = (run[0] - level[1]) * real_bytes;
            ones[r] = 1;
        }
        *start += level[1] * real_bytes;
        MPI_Type_create_struct(runs, ones, offsets, parts, &whole);
        for (int r = 0; r < runs; r++) MPI_Type_free(&parts[r]);
        MPI_Type_free(&inner);
    }
    free(parts);
    free(offsets);
    free(ones);
    return whole;
}

/* The message starts *start bytes into its array. */
static MPI_Datatype message_type(const int64_t *shape, int item_reals, int real_bytes, MPI_Aint *start) {
    *start = 0;
    MPI_Datatype type = levels_type(shape + 1, shape[0], item_reals, real_bytes, start);
    if (type != MPI_DATATYPE_NULL) MPI_Type_commit(&type);
    return type;
}
