/* The type Filter, which is a whorl_filter. */
#include "native.h"

typedef struct {
    PyObject base;
    whorl_filter *filter;
    int type;
    int64_t up, down, taken; /* the last modulo down */
    bool is_running;
} Filter;

static PyObject *create(PyTypeObject *type, PyObject *arguments, PyObject *keywords) {
    PyArrayObject *taps = NULL;
    PyObject *workers = NULL;
    long long up = 0, down = 0, block = 0;
    if (!PyArg_ParseTuple(arguments, "O!LLLO", &PyArray_Type, &taps, &up, &down, &block, &workers)) return NULL;
    int items = type_of(is_single(PyArray_TYPE(taps)), PyArray_ISCOMPLEX(taps));
    if (PyArray_TYPE(taps) != items || !PyArray_ISCARRAY_RO(taps) || PyArray_NDIM(taps) != 1)
        return PyErr_Format(PyExc_ValueError, "the taps must be one axis of floating-point numbers");
    if (up < 1 || down < 1) return PyErr_Format(PyExc_ValueError, "both up and down must be at least 1");
    whorl_problem options = {.type = is_single(items) ? WHORL_F32 : WHORL_F64, .threads = threads_from(workers)};
    Filter *self = options.threads ? (Filter *)PyType_GenericAlloc(type, 0) : NULL;
    if (!self) return NULL;
    *self = (Filter){self->base, NULL, items, up, down};
    whorl_fir fir = {PyArray_DATA(taps), PyArray_SIZE(taps), block, up, down, PyArray_ISCOMPLEX(taps)};
    whorl_error error;
    PyThreadState *thread = PyEval_SaveThread();
    whorl_filter_create(&self->filter, &fir, &options, &error);
    PyEval_RestoreThread(thread);
    if (self->filter) return (PyObject *)self;
    Py_DECREF(self);
    return raise_failure(&error);
}

static void destroy(PyObject *self) {
    whorl_filter_destroy(((Filter *)self)->filter);
    free_instance(self);
}

static bool is_free(const Filter *f) {
    return !f->is_running || REFUSE(PyExc_RuntimeError, "another thread is using the filter");
}

static npy_intp outputs_due(const Filter *f, int64_t samples) { return (samples * f->up + f->down - 1) / f->down; }

static PyArrayObject *filtered(Filter *f, PyArrayObject *x) {
    npy_intp count = PyArray_SIZE(x);
    if (count > (INT64_MAX / 2) / f->up - f->down) return (PyArrayObject *)PyErr_NoMemory();
    npy_intp length = outputs_due(f, f->taken + count) - outputs_due(f, f->taken);
    PyArrayObject *y = is_free(f) ? new_result(1, &length, f->type) : NULL;
    if (!y) return NULL;
    f->is_running = true;
    f->taken = (f->taken + count) % f->down;
    PyThreadState *thread = PyEval_SaveThread();
    whorl_filter_run(f->filter, PyArray_DATA(x), count, PyArray_DATA(y));
    PyEval_RestoreThread(thread);
    f->is_running = false;
    return y;
}

static PyObject *call(PyObject *self, PyObject *arguments, PyObject *keywords) {
    static char *names[] = {"x", NULL};
    Filter *f = (Filter *)self;
    PyObject *given = NULL;
    if (!PyArg_ParseTupleAndKeywords(arguments, keywords, "O", names, &given)) return NULL;
    PyArrayObject *any = promoted(given), *x = NULL;
    if (any && (PyArray_NDIM(any) != 1 || PyArray_ISCOMPLEX(any) > PyTypeNum_ISCOMPLEX(f->type)))
        PyErr_Format(PyExc_ValueError, PyArray_NDIM(any) != 1
                                           ? "the samples must have one axis"
                                           : "the samples are complex, but the filter's dtype is real");
    else if (any)
        x = (PyArrayObject *)PyArray_FromArray(any, PyArray_DescrFromType(f->type),
                                               NPY_ARRAY_IN_ARRAY | NPY_ARRAY_FORCECAST);
    PyArrayObject *y = x ? filtered(f, x) : NULL;
    Py_XDECREF((PyObject *)any);
    Py_XDECREF((PyObject *)x);
    return (PyObject *)y;
}

static PyObject *reset(PyObject *self, PyObject *unused) {
    Filter *f = (Filter *)self;
    if (!is_free(f)) return NULL;
    whorl_filter_reset(f->filter);
    f->taken = 0;
    Py_RETURN_NONE;
}

PyObject *filter_type_create(void) {
    static PyMethodDef methods[] = {{"reset", reset, METH_NOARGS, "Start a new stream."}, {NULL}};
    return callable_type("whorl._native.Filter", sizeof(Filter), create, destroy, call,
                         (PyType_Slot){Py_tp_methods, methods});
}
