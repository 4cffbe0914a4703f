/* whorl gen --library */
#include "gen/library/library.h"

#include "base/clock.h"
#include "base/drafts.h"
#include "base/files.h"
#include "cli/gen.h"
#include "formula/atoms.h"
#include "gen/interruption.h"

#include <dirent.h>
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { USUAL_CODE_BYTES = 2 << 20 };

static unsigned kinds_in(Context *context, WordList words) {
    const char *names[TERM_IMDCT + 3] = {[TERM_IMDCT + 1] = "all"};
    for (TermKind kind = 0; kind <= TERM_IMDCT; kind++) names[kind] = spelling_of(kind)->name;
    unsigned kinds = words.count ? 0 : 1U << TERM_DFT | 1U << TERM_IDFT;
    for (int i = 0; i < words.count; i++) {
        int kind = choose(context, "kinds", words.items[i], names);
        kinds |= kind > TERM_IMDCT ? (1U << kind) - 1 : 1U << kind;
    }
    return kinds;
}

/* Its Makefile and src/ must not replace the user's own. */
static void check_folder(Context *context, const char *path) {
    if (mkdir(path, 0777) == 0 && rmdir(path) == 0) return;
    DIR *folder = errno == EEXIST ? opendir(path) : NULL;
    if (!folder) fail_on_file(context, path, strerror(errno));
    int entries = 0;
    while (readdir(folder)) entries++;
    closedir(folder);
    if (entries > 2 && access(formatted(context, "%s/codelets0.c", path), F_OK) != 0)
        fail_on_file(context, path, "the folder must be new, empty, or a library that was generated before");
}

static void write_file(Context *context, const char *folder, LibraryFile file) {
    const char *path = formatted(context, "%s/%s", folder, file.path);
    /* Writing tells if one of these failed. */
    for (const char *slash = path + strlen(folder); slash; slash = strchr(slash + 1, '/'))
        mkdir(formatted(context, "%.*s", (int)(slash - path), path), 0777);
    replace_file(context, path, &(Part){file.text, strlen(file.text)}, 1);
}

static void show_progress(int done, int all) {
    if (isatty(STDERR_FILENO)) fprintf(stderr, done < all ? "\rtuning kernel %d of %d" : "\r\033[K", done + 1, all);
}

void command_library(Invocation *call) {
    Context *context = call->context;
    const Options *o = &call->options;
    if (!o->output) context_fail(context, WHORL_INVALID, "usage: whorl gen --library -o FOLDER");
    if (!o->tunes && (o->compiler || o->runner || o->time_limit > 0))
        context_fail(context, WHORL_INVALID, "--cc, --run and --time-limit go with --tune");
    bool has_both = !is_option_given(o, "type");
    Library library = {&call->terms,
                       c_target_of(call, WHORL_F64).machine,
                       style_of(call),
                       kinds_in(context, o->kinds),
                       {has_both || o->type == WHORL_F64, has_both || o->type == WHORL_F32},
                       o->code_bytes ? o->code_bytes : USUAL_CODE_BYTES};
    library.has_mpi = o->has_mpi;
    library.machine.isa = ISA_INTERPRETER;
    library.machine.c_target = library.style.dialect->name;
    check_folder(context, o->output);
    library_draw_samples(&library);
    library_choose_radices(&library);
    if (o->tunes) {
        library_tune(&library, toolchain_create(context, o->compiler, o->runner),
                     o->time_limit > 0 ? seconds_now() + o->time_limit : INFINITY, show_progress);
        show_progress(0, 0);
        interruption_watch(false);
    }
    library_choose_codelets(&library);
    LibraryFiles files = library_files(&library);
    for (int i = 0; i < files.count; i++) write_file(context, o->output, files.items[i]);
    printf("%d codelets for %d kernels, in at most %lldK of code; run make in %s\n", library.catalogue.codelet_count,
           library.radices.count, (long long)library.bytes >> 10, o->output);
}
