#include "layer.h"

#include <pthread.h>
#include <stdlib.h>

static const char *named_wisdom(void) {
    const char *path = secure_getenv("WHORL_WISDOM");
    return path && *path ? path : NULL;
}

static pthread_mutex_t importing = PTHREAD_MUTEX_INITIALIZER;
static _Atomic bool has_named_wisdom;

/* The program does not know of this file, so only we can say what is wrong with it. */
void import_named_wisdom(void) {
    static bool has_complained;
    const char *path = has_named_wisdom ? NULL : named_wisdom();
    if (path) {
        whorl_error error;
        pthread_mutex_lock(&importing);
        if (!has_named_wisdom && whorl_wisdom_load(TYPE, path, &error) && error.status != WHORL_NO_WISDOM &&
            !has_complained)
            has_complained = fprintf(stderr, "whorl: WHORL_WISDOM is not used: %s\n", error.message) > 0;
        has_named_wisdom = true;
        pthread_mutex_unlock(&importing);
    }
    if (!has_named_wisdom) has_named_wisdom = true;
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
    import_named_wisdom();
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

int FFTW(export_wisdom_to_filename)(const char *path) {
    import_named_wisdom();
    return whorl_wisdom_save(TYPE, path, NULL) == WHORL_OK;
}

void FFTW(forget_wisdom)(void) {
    whorl_wisdom_forget(TYPE);
    has_named_wisdom = false;
}
