#include "layer.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static const char *named_wisdom(void) {
    const char *path = secure_getenv("WHORL_WISDOM");
    return path && *path ? path : NULL;
}

/* The program does not know of this file, so only we can say what is wrong with it. */
static void import_and_complain(void) {
    whorl_error error;
    const char *path = named_wisdom();
    if (path && whorl_wisdom_load(TYPE, path, &error) != WHORL_OK && error.status != WHORL_NO_WISDOM)
        fprintf(stderr, "whorl: WHORL_WISDOM is not used: %s\n", error.message);
}

void import_named_wisdom(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, import_and_complain);
}

static int next_in_file(void *file) { return getc(file); }

int FFTW(import_wisdom)(FFTW(read_char_func) next, void *data) {
    return whorl_wisdom_read(TYPE, next, data, NULL) == WHORL_OK;
}
int FFTW(import_wisdom_from_file)(FILE *file) { return file && FFTW(import_wisdom)(next_in_file, file); }
int FFTW(import_wisdom_from_string)(const char *text) { return whorl_wisdom_import(TYPE, text, NULL) == WHORL_OK; }
int FFTW(import_wisdom_from_filename)(const char *path) { return whorl_wisdom_load(TYPE, path, NULL) == WHORL_OK; }

int FFTW(import_system_wisdom)(void) {
    const char *path = named_wisdom();
    return FFTW(import_wisdom_from_filename)(path ? path : SYSTEM_WISDOM);
}

char *FFTW(export_wisdom_to_string)(void) {
    char *text = NULL;
    whorl_wisdom_export(TYPE, &text, NULL);
    return text;
}

void FFTW(export_wisdom)(FFTW(write_char_func) write, void *data) {
    char *text = FFTW(export_wisdom_to_string)();
    for (const char *c = text; c && *c; c++) write(*c, data);
    free(text);
}

static void put_in_file(char c, void *file) { putc(c, file); }

void FFTW(export_wisdom_to_file)(FILE *file) { FFTW(export_wisdom)(put_in_file, file); }

static bool is_from_fftw(const char *path) {
    static const char heading[] = "(fftw-";
    char start[sizeof heading] = "";
    struct stat status;
    FILE *file = path && stat(path, &status) == 0 && S_ISREG(status.st_mode) ? fopen(path, "re") : NULL;
    if (!file) return false;
    bool is_so = fgets(start, sizeof start, file) && strcmp(start, heading) == 0;
    fclose(file);
    return is_so;
}

/* FFTW may have timed for hours for what a program that tries Whorl would now overwrite. So that moves aside. */
int FFTW(export_wisdom_to_filename)(const char *path) {
    char *aside = NULL;
    if (is_from_fftw(path) && asprintf(&aside, "%s.fftw", path) < 0) return 0;
    bool has_moved = aside && rename(path, aside) == 0;
    bool is_saved = (has_moved || !aside) && whorl_wisdom_save(TYPE, path, NULL) == WHORL_OK;
    if (has_moved && !is_saved) rename(aside, path);
    free(aside);
    return is_saved;
}

void FFTW(forget_wisdom)(void) { whorl_wisdom_forget(TYPE); }
