/* Formulas: immutable, hash-consed terms, each a real-linear map between complex vectors.
 * Real data is the case of zero imaginary parts, which the traits keep track of. Equal terms are the same pointer.
 * A constructor that is given sizes that do not fit fails the context. docs/formulas.md defines each term. */
#pragma once

#include "base/map.h"
#include "formula/number.h"

enum {
    MAX_PARAMETERS = 4,
    MAX_TERM_DEPTH = 400,
    MAX_TERM_LEAVES = 1 << 20,
    MAX_LANES_IN_A_TAG = 64,
    MAX_THREADS = 1024,
    MAX_RANKS = 1 << 24,
    MAX_CHUNKS = 64,
    MAX_IMPORTED_NAME = 31 /* what C99 promises to tell apart */
};

/* Factoring by trial division takes milliseconds up to here. */
#define MAX_TRANSFORM_LENGTH (INT64_C(1) << 40)

typedef enum {
    /* Atoms: a name and integers, in param[] as they are written. */
    TERM_DFT, /* the transforms, with n */
    TERM_IDFT,
    TERM_RDFT,
    TERM_IRDFT,
    TERM_R2HC,
    TERM_HC2R,
    TERM_DHT,
    TERM_DCT1,
    TERM_DCT2,
    TERM_DCT3,
    TERM_DCT4,
    TERM_DST1,
    TERM_DST2,
    TERM_DST3,
    TERM_DST4,
    TERM_MDCT,
    TERM_IMDCT,
    TERM_WHT,
    TERM_SWHT,
    TERM_MATMUL,     /* m, k, n: the input times the second array */
    TERM_GEMM,       /* the same, by a call to the BLAS */
    TERM_POWER,      /* n: squared magnitudes */
    TERM_PAST,       /* m, n: the last m values of earlier runs, and then these n */
    TERM_REAL,       /* n: the real parts */
    TERM_PACK,       /* n: from the real parts of 2n values, n complex ones */
    TERM_UNPACK,     /* n: the reverse */
    TERM_IDENTITY,   /* n */
    TERM_LANES,      /* n, ν, panel: an identity whose index runs through the SIMD lanes, ν at a time */
    TERM_EACH,       /* n: an identity whose index also picks a part of the second array */
    TERM_BUFFER,     /* n, row, pitch: an identity where the data lies in memory */
    TERM_IN_PLACE,   /* the same, but the data lies where the next pass puts its result, if it can */
    TERM_FUSED,      /* the same, but the loops on its two sides are one, with a buffer for one trip, if they can */
    TERM_OVERWRITE,  /* the same, but where the first pass found its input, if that may be lost */
    TERM_PREFETCH,   /* n: an identity where the data is far away, so the pass next to it asks for it early */
    TERM_BYPASS,     /* n: the same, but stores go past the caches where they can */
    TERM_VECTOR,     /* n: a directive, for an identity that is to become lanes */
    TERM_PARALLEL,   /* n, p: the same for one whose copies are to be dealt out; p is 0 for as many as are asked for */
    TERM_BLOCK,      /* n, ranks, block, rank stride: a directive, for an identity whose index is dealt out to ranks */
    TERM_CYCLIC,     /* the same, but the blocks may go round more than once */
    TERM_BRICKS,     /* n, most: the same, in ranges that each rank names for itself */
    TERM_ALL_TO_ALL, /* n, chunks: a directive for how data gets from one distribution to the next */
    TERM_PAIRWISE,   /* n, chunks */
    TERM_SHARED,     /* n */
    TERM_STRIDE,     /* mn, m */
    TERM_REVERSAL,   /* n */
    TERM_DIGIT_REVERSAL, /* n, radix */
    TERM_WINDOW,         /* rows, columns, start */
    TERM_CYCLE,          /* rows, columns */
    TERM_FRAMES,         /* count, length, hop, step */
    TERM_EXTENSION,      /* rows, columns, start, border */
    TERM_ROTATION,       /* n, start */
    TERM_FOLD,           /* n: the first, the last, the second, the last but one, and so on */
    TERM_POWERS,         /* prime, generator */
    TERM_MODULAR,        /* m, n, a, b */
    TERM_TWIDDLE,        /* mn, n, order */
    TERM_RAMP,           /* n, order */
    TERM_CHIRP,          /* n, order */
    /* Literals. */
    TERM_PERMUTATION,
    TERM_DIAGONAL,
    TERM_MATRIX,
    TERM_DATA, /* a diagonal of the caller's, with its name in param[] */

    /* One child. */
    TERM_INVERSE, /* of a selection that reads every column: each comes back from the first row that reads it */
    TERM_TABLE,   /* the diagonal that holds the child's row sums */
    TERM_SECOND,  /* the diagonal that holds the child's result on the second array */
    TERM_FIR,     /* with n, up, down: the child is the taps */
    TERM_COMPACT, /* tag: the child, a diagonal, keeps its table in half the bytes */
    TERM_IMPORT,  /* tag, with a name in param[]: in generated C, the user's function stands for the child */
    TERM_KERNEL,  /* tag: the child is straight-line code */
    TERM_PAR,     /* tag, with p: the child's outermost loops are dealt out to p threads */
    TERM_DIST,    /* tag, with p: the child must still be distributed over p ranks */
    TERM_VEC,     /* tag, with ν: the child must still be fitted to ν lanes */
    TERM_STREAM,  /* tag, with bytes and packet: it must still be cut into panels for such a fast memory */
    /* Several children. */
    TERM_PRODUCT,
    TERM_KRONECKER,
    TERM_DIRECT_SUM,
    TERM_WITH,        /* B, A: A, whose second array is the result of B on ours */
    TERM_AROUND,      /* X, D: the adjoint of X, times the diagonal D, times X, still to be fused */
    TERM_CONVOLUTION, /* the kernel, and each axis's frames */
    TERM_BANK,        /* with filters, rows, is_real: the taps, and the frames */
    TERM_KIND_COUNT,
} TermKind;

/* Facts that hold of a term if they hold of its parts. */
enum {
    IS_SELECTION = 1 << 0, /* each row has at most one entry, and that is 1 */
    IS_DIAGONAL = 1 << 1,
    IS_MOVE = 1 << 2,        /* made of selections, diagonals and regroupings of parts: no sums */
    IS_SCATTERABLE = 1 << 3, /* a move that writes each output, from an input of its own */
    IS_BROKEN_DOWN = 1 << 4, /* no transform and no vec or stream tag is left */
    IS_PLACED = 1 << 5,      /* all arithmetic but the diagonals' is inside kernels */
    IS_PASS_FREE = 1 << 6,   /* has no kernel or buffer tag */
    IS_LINEAR = 1 << 7,      /* over the complex numbers */
    KEEPS_REAL = 1 << 8,     /* real and imaginary parts do not mix */
    IS_DIGITWISE = 1 << 9,   /* a selection that only relabels the index's digits */
    IS_PIECEWISE = 1 << 10,  /* a move whose selections keep long runs evenly spaced */
    /* These two also depend on the order of the parts. */
    TAKES_REAL = 1 << 11, /* it ignores its input's imaginary parts */
    GIVES_REAL = 1 << 12,
};

/* The array that a formula takes beside its input. */
typedef struct {
    int64_t length; /* 0 if there is none */
    bool is_real;
} SecondArray;

/* Numbers that the caller supplies under a name. */
typedef struct {
    const char *name;
    const double *values;
    int64_t count;
    bool is_complex;
} Data;

typedef LIST(Data) DataList;

typedef struct Term Term;
struct Term {
    TermKind kind;
    unsigned traits;
    int64_t rows, columns;
    int64_t param[MAX_PARAMETERS];
    int64_t count; /* of children, numbers or indices */
    union {
        const Term *const *child;
        const Number *numbers; /* row-major */
        const int64_t *indices;
    };
    int id, depth;
    int lanes;      /* the largest ν of the lanes inside, or 0 */
    int threads;    /* the largest p of the par tags inside, or 0 */
    int leaves;     /* if no term were shared */
    int64_t widest; /* the longest vector on the way through it */
    SecondArray second;
    const Data *data; /* of TERM_DATA; NULL if none was supplied */
    bool has_imports, has_directives, has_data, has_state, has_squares, calls_blas;
    const Term *same_hash;
};

/* Arrays' shapes, which a term does not know, for one that a word with axes has made. A rank is 0 if there is none. */
typedef struct {
    const Term *term;
    struct WordShape {
        int rank;
        int64_t sizes[3];
    } in, out, operand;
} WordShapes;

typedef struct {
    Context *context;
    Map interned;
    int count;
    DataList data;           /* for the parser */
    LIST(WordShapes) shapes; /* from it */
} Terms;

/* For a shorter-lived context: its terms may have the older ones as children. */
static inline Terms terms_extending(Context *context, const Terms *older) {
    return (Terms){.context = context, .count = older->count, .data = older->data};
}

static inline bool term_is(const Term *term, unsigned traits) { return (term->traits & traits) == traits; }
static inline bool is_transform(const Term *term) { return term->kind <= TERM_SWHT; }
static inline bool is_walsh(const Term *term) { return term->kind == TERM_WHT || term->kind == TERM_SWHT; }
static inline bool is_filter(const Term *term) {
    return term->kind == TERM_FIR || term->kind == TERM_CONVOLUTION || term->kind == TERM_BANK;
}
/* Only a rule can say how it is computed. */
static inline bool needs_algorithm(const Term *term) {
    return is_transform(term) || is_filter(term) || term->kind == TERM_MATMUL;
}
/* Whether its child works on the input, and not on a table, the second array or nothing. */
static inline bool runs_with_data(const Term *term, int64_t child) {
    return !is_filter(term) && term->kind != TERM_TABLE && term->kind != TERM_SECOND && term->kind != TERM_IMPORT &&
           (term->kind != TERM_WITH || child == 1);
}
static inline bool takes_third_pointer(const Term *term) { return term->second.length || term->has_state; }
static inline bool is_dft(const Term *term) { return term->kind <= TERM_IDFT; }
/* A real DFT of several axes is real along the last, and complex along the others. */
static inline TermKind kind_of_leading_axes(TermKind kind) {
    return kind == TERM_RDFT ? TERM_DFT : kind == TERM_IRDFT ? TERM_IDFT : kind;
}
static inline bool regroups_parts(const Term *term) { return term->kind >= TERM_REAL && term->kind <= TERM_UNPACK; }
static inline bool result_is_real(const Term *term, bool input_is_real) {
    return term_is(term, GIVES_REAL) || (input_is_real && term_is(term, KEEPS_REAL));
}
static inline bool is_repetition(const Term *term) { return term->kind >= TERM_IDENTITY && term->kind <= TERM_EACH; }
static inline bool is_boundary(const Term *term) { return term->kind >= TERM_BUFFER && term->kind <= TERM_OVERWRITE; }
static inline bool is_streaming(const Term *term) { return term->kind == TERM_PREFETCH || term->kind == TERM_BYPASS; }
static inline bool is_directive(const Term *term) { return term->kind >= TERM_VECTOR && term->kind <= TERM_SHARED; }
static inline bool is_distribution(const Term *term) { return term->kind >= TERM_BLOCK && term->kind <= TERM_BRICKS; }
static inline bool is_exchange(const Term *term) { return term->kind >= TERM_ALL_TO_ALL && term->kind <= TERM_SHARED; }
static inline bool is_obligation(const Term *term) { return term->kind == TERM_VEC || term->kind == TERM_STREAM; }
static inline int leading_integers(const Term *term) {
    return term->kind == TERM_BANK     ? 3
           : term->kind == TERM_STREAM ? 2
                                       : term->kind == TERM_VEC || term->kind == TERM_PAR || term->kind == TERM_DIST;
}
static inline int trailing_integers(const Term *term) { return term->kind == TERM_FIR ? 3 : 0; }
static inline bool folds(const Term *selection, bool backwards) {
    return backwards ? selection->kind == TERM_INVERSE && selection->child[0]->kind == TERM_FOLD
                     : selection->kind == TERM_FOLD;
}
static inline bool has_children(const Term *term) { return term->kind >= TERM_INVERSE; }
/* Nothing is left for a rule to do. */
static inline bool is_finished(const Term *term) { return term_is(term, IS_BROKEN_DOWN | IS_PLACED); }

/* For the constructors: the one term equal to draft, whose kind, sizes, parameters, contents and traits are set. */
const Term *term_intern(Terms *t, Term draft);
/* The search asks for most terms many times. These find one without a draft, or return NULL. */
const Term *known_atom(const Terms *t, TermKind kind, const int64_t *param);
const Term *known_operator(const Terms *t, TermKind kind, const Term *const *children, int64_t count);

const Term *atom(Terms *t, TermKind kind, const int64_t param[MAX_PARAMETERS]);
#define ATOM(t, kind, ...) atom(t, kind, (const int64_t[MAX_PARAMETERS]){__VA_ARGS__})

static inline const Term *identity(Terms *t, int64_t n) { return ATOM(t, TERM_IDENTITY, n); }
static inline const Term *lanes(Terms *t, int64_t n, int64_t nu) { return ATOM(t, TERM_LANES, n, nu, nu); }
static inline const Term *stride_permutation(Terms *t, int64_t n, int64_t stride) {
    return ATOM(t, TERM_STRIDE, n, stride);
}
static inline const Term *window(Terms *t, int64_t rows, int64_t columns, int64_t start) {
    return ATOM(t, TERM_WINDOW, rows, columns, start);
}

static inline const Term *frames(Terms *t, int64_t count, int64_t length, int64_t hop) {
    return ATOM(t, TERM_FRAMES, count, length, hop, 1);
}
static inline const Term *reversal(Terms *t, int64_t n) { return ATOM(t, TERM_REVERSAL, n); }
/* A buffer, inplace or overwrite tag with one row. */
static inline const Term *boundary(Terms *t, TermKind kind, int64_t n) { return ATOM(t, kind, n, n, n); }

const Term *permutation(Terms *t, const int64_t *indices, int64_t n);
const Term *diagonal(Terms *t, const Number *entries, int64_t n);
const Term *matrix(Terms *t, const Number *entries, int64_t rows, int64_t columns);
/* The row of n ones. */
const Term *sum_of_all(Terms *t, int64_t n);
/* factor · I(n) */
const Term *scaling(Terms *t, Number factor, int64_t n);

const Term *inverse(Terms *t, const Term *selection);
const Term *table(Terms *t, const Term *body);
const Term *compact(Terms *t, const Term *diagonal);
const Term *imported(Terms *t, const char *name, size_t length, const Term *meaning);
static inline const char *imported_name(const Term *import) { return (const char *)import->param; }
const Term *kernel(Terms *t, const Term *body);
const Term *par(Terms *t, int64_t threads, const Term *body);
const Term *distributed(Terms *t, int64_t ranks, const Term *body);
const Term *vec(Terms *t, int64_t nu, const Term *body);
const Term *stream(Terms *t, int64_t bytes, int64_t packet_bytes, const Term *body);

const Term *product(Terms *t, const Term *const *factors, int64_t count);
const Term *kron(Terms *t, const Term *left, const Term *right);
const Term *direct_sum(Terms *t, const Term *const *parts, int64_t count);
#define TERM_ARRAY(...) (const Term *const[]){__VA_ARGS__}, sizeof((const Term *const[]){__VA_ARGS__}) / sizeof(Term *)
#define PRODUCT(t, ...) product(t, TERM_ARRAY(__VA_ARGS__))
#define DIRECT_SUM(t, ...) direct_sum(t, TERM_ARRAY(__VA_ARGS__))

/* For a term that is not complex-linear, this is the adjoint between two conjugations, as it is for the others. */
const Term *transposed(Terms *t, const Term *term);
/* Of a complex-linear term with no data: its conjugate transpose. */
const Term *adjoint(Terms *t, const Term *term);
/* adjoint(X) · D · X. Once X is finished, it is that product, with the two next to D fused. */
const Term *around(Terms *t, const Term *transform, const Term *diagonal);

/* Fails unless each of its factors has an inverse. That of a selection is inverse(). */
const Term *inverse_of_any(Terms *t, const Term *term);

/* Fails unless left · right is defined. */
void check_factors_match(Terms *t, const Term *left, const Term *right);

/* [x][y][z] as [y][x][z] */
static inline const Term *exchanged(Terms *t, int64_t x, int64_t y, int64_t z) {
    return kron(t, stride_permutation(t, x * y, y), identity(t, z));
}

/* I(outer) ⊗ term ⊗ I(inner) */
static inline const Term *on_axis(Terms *t, int64_t outer, const Term *term, int64_t inner) {
    return kron(t, identity(t, outer), kron(t, term, identity(t, inner)));
}

/* The same operator on other children. */
const Term *with_children(Terms *t, const Term *term, const Term *const *children);

/* The same term, made of t's own. Only those are the same pointer as an equal one that t makes. */
const Term *reinterned(Terms *t, const Term *term);

/* A ⊗ B = (A ⊗ I) · (I ⊗ B) */
const Term *kron_as_product(Terms *t, const Term *term);

/* The same two factors, the other way round, with a tag between them. */
const Term *kron_left_first(Terms *t, const Term *left, TermKind between, const Term *right);

/* I ⊗ body or body ⊗ I, where the I may be lanes. For any other term, body is NULL. */
typedef struct {
    const Term *body, *copies;
    bool in_front;
} Repeated;

static inline Repeated as_repeated(const Term *term) {
    for (int side = 0; term->kind == TERM_KRONECKER && side < 2; side++)
        if (is_repetition(term->child[side])) return (Repeated){term->child[!side], term->child[side], side == 0};
    return (Repeated){0};
}

static inline bool picks_second(Repeated repeated) {
    return repeated.in_front && repeated.copies->kind == TERM_EACH && repeated.body->second.length;
}

/* Whether each pass of a term next to these lanes sweeps a panel of several vectors before the next pass starts. */
static inline bool has_panels(const Term *copies) {
    return copies->kind == TERM_LANES && copies->param[2] > copies->param[1];
}

typedef LIST(const Term *) TermList;

const Term *conjugated(Terms *t, int64_t n);

/* A real-to-real term on the real parts and on the imaginary parts. */
const Term *on_both_parts(Terms *t, const Term *real);

/* Whether it has the form of an IRDFT of several axes: (I ⊗ B) · overwrite · (A ⊗ I). */
bool is_left_first(const Term *term);

/* Its Kronecker factors, last first. An IRDFT of several axes, which is a product of two such, counts as one. */
void list_axes(Context *context, const Term *term, TermList *factors);
