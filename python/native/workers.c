/* SciPy's `workers`. */
#include "native.h"

#include <unistd.h>

static _Thread_local int default_threads = 1;

int threads_from(PyObject *workers) {
    if (workers == Py_None) return default_threads;
    Py_ssize_t count = integer_or_error(workers);
    if (count > 0) return count < MAX_THREADS ? (int)count : MAX_THREADS;
    if (has_failed(count)) return 0;
    long processors = sysconf(_SC_NPROCESSORS_ONLN);
    if (count < 0 && count >= -processors) return (int)(processors + 1 + count);
    if (count == 0)
        PyErr_SetString(PyExc_ValueError, "workers must not be zero");
    else
        PyErr_Format(PyExc_ValueError, "workers value out of range; got %zd, must not be less than %ld", count,
                     -processors);
    return 0;
}

PyObject *get_workers(PyObject *module, PyObject *unused) { return PyLong_FromLong(default_threads); }

PyObject *set_workers(PyObject *module, PyObject *workers) {
    int threads = threads_from(workers);
    if (!threads) return NULL;
    default_threads = threads;
    Py_RETURN_NONE;
}
