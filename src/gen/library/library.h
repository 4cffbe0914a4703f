/* A general-size library: the core without its code generator, and a catalogue of codelets. Which codelets is learnt by
 * planning sample problems, so they are exactly what the rules and lowering ask for. */
#pragma once

#include "gen/c/statements.h"
#include "gen/toolchain.h"
#include "plan/pipeline.h"

typedef struct {
    const Term *formula, *finished;
    int real_bytes;
    bool in_place;
    double weight, cycles;
} Sample;

/* A kernel that plans may use. */
typedef struct {
    KnownKernel known;
    const Term *body;
    Style style;
    double merit;
} Radix;

/* A block that lowering has asked for. */
typedef struct {
    uint64_t key;
    Block block; /* empty until it is wanted twice */
    Style style;
    int64_t length, bytes; /* the former of its input */
    double gain;           /* as a share of the samples' time */
    int last_sample, samples;
    bool is_chosen, is_essential;
} Form;

typedef struct {
    Terms *terms;
    Machine machine;
    Style style;
    unsigned kinds; /* one bit for each */
    bool has_type[2];
    int64_t most_bytes;

    LIST(Sample) samples;
    LIST(Radix) radices;
    LIST(Form *) forms;
    Catalogue catalogue;
    int64_t bytes;
    Text tuning_log;
    bool has_mpi;
} Library;

/* The steps, in order. Tuning may be left out. */
void library_draw_samples(Library *library);
void library_choose_radices(Library *library);
void library_tune(Library *library, const Toolchain *toolchain, double deadline, void (*progress)(int done, int all));
void library_choose_codelets(Library *library);

typedef struct {
    const char *path, *text;
} LibraryFile;

typedef LIST(LibraryFile) LibraryFiles;

LibraryFiles library_files(const Library *library);

/* The machine code and constants of a block's codelet, at most. */
int64_t codelet_bytes(Context *context, const Block *block, Style style);
/* That of the radix with this body, or else the library's. */
Style style_for(const Library *library, const Term *body, int real_bytes);
