/* What the parts of whorl._native share. A function that returns NULL or false has set a Python exception. */
#pragma once

#include <Python.h>

#define NPY_NO_DEPRECATED_API NPY_1_22_API_VERSION
#define NPY_TARGET_VERSION NPY_1_22_API_VERSION
#define PY_ARRAY_UNIQUE_SYMBOL whorl_numpy_functions
#ifndef IMPORTS_NUMPY
#define NO_IMPORT_ARRAY
#endif
#include <numpy/arrayobject.h>

#include "formula/shapes.h"

#define REFUSE(exception, ...) (PyErr_Format(exception, __VA_ARGS__), false)

typedef PyObject *const *Arguments;
enum { IN, OUT };

static inline PyObject *callable_type(const char *name, int bytes, newfunc create, destructor destroy, ternaryfunc call,
                                      PyType_Slot other) {
    PyType_Slot slots[] = {{Py_tp_new, __extension__(void *) create},
                           {Py_tp_dealloc, __extension__(void *) destroy},
                           {Py_tp_call, __extension__(void *) call},
                           other,
                           {0}};
    return PyType_FromSpec(&(PyType_Spec){name, bytes, 0, Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE, slots});
}

static inline void free_instance(PyObject *self) {
    PyTypeObject *type = Py_TYPE(self);
    (__extension__(freefunc) PyType_GetSlot(type, Py_tp_free))(self);
    Py_DECREF(type);
}

/* arrays.c: what callers give, and what they get. */

bool arrays_initialise(void);
static inline bool is_single(int type) { return type == NPY_FLOAT || type == NPY_CFLOAT; }
static inline int type_of(bool single, bool is_complex) {
    return is_complex ? (single ? NPY_CFLOAT : NPY_CDOUBLE) : single ? NPY_FLOAT : NPY_DOUBLE;
}
/* Aligned, in this machine's byte order, and of a type that Whorl computes, by SciPy's rules. */
PyArrayObject *promoted(PyObject *given);
/* Takes over the reference. */
PyArrayObject *converted(PyArrayObject *array, int type);
/* Whether nothing else can see its elements. */
bool is_private(PyArrayObject *array);
bool may_overlap(PyArrayObject *a, PyArrayObject *b);
PyArrayObject *new_result(int rank, const npy_intp *shape, int type);
void free_spare_result(void);
Py_ssize_t integer_or_error(PyObject *given);
static inline bool has_failed(Py_ssize_t integer) { return integer == -1 && PyErr_Occurred(); }
/* Its items must be contiguous arrays of that precision, and outlive the list, which goes to PyMem_Free. */
whorl_data *data_list(PyObject *dictionary, bool single);

/* workers.c */

/* 0 on failure. */
int threads_from(PyObject *workers);
PyObject *get_workers(PyObject *module, PyObject *unused);
PyObject *set_workers(PyObject *module, PyObject *workers);

/* tasks.c: a problem on arrays whose strides are still open. */

typedef struct {
    int rank, types[2];
    npy_intp shapes[2][MAX_ARRAY_RANK];
    int64_t lengths[MAX_ARRAY_RANK]; /* of the transforms; 0 for an axis of the batch */
    whorl_kind kinds[MAX_ARRAY_RANK];
    struct {
        const char *formula; /* for the one axis with a length */
        const whorl_data *data;
        whorl_norm norm;
        double scale;
        int threads;
        whorl_effort effort;
        bool opposite_sign, may_overwrite;
    } how;
} Task;

/* All of its axes are the batch's. */
void task_start(Task *task, PyArrayObject *x);
/* Whether it has the type and the shape. */
bool task_takes(const Task *task, PyArrayObject *x);
/* For that input and a new result. */
whorl_plan *task_plan(const Task *task, PyArrayObject *x);
/* ready is NULL, or task_plan's for an input of these strides. second and out may be None. */
PyObject *task_run(const Task *task, const whorl_plan *ready, PyArrayObject *x, PyObject *second, PyObject *out);
/* Always NULL. */
void *raise_failure(const whorl_error *error);

/* plans.c */

PyObject *plan_type_create(void);
/* Runs the task, unless plan is an empty Plan: that gets the task, and keeps what its texts and data belong to. */
PyObject *run_or_record(Task *task, PyArrayObject *x, PyObject *second, PyObject *out, PyObject *plan, PyObject *owner);

/* The functions that _native.pyi describes. */

typedef enum { FFT, RFFT, HFFT, DCT, DST, WHT, SWHT } Family;
PyObject *along_axis(PyObject *module, Arguments arguments, Py_ssize_t count);
PyObject *along_axes(PyObject *module, Arguments arguments, Py_ssize_t count);
PyObject *apply(PyObject *module, PyObject *arguments, PyObject *keywords);
PyObject *describe(PyObject *module, PyObject *arguments);
PyObject *explain(PyObject *module, PyObject *arguments);
PyObject *wavelet_taps(PyObject *module, PyObject *name);
PyObject *wavelet_band_length(PyObject *module, PyObject *arguments);

PyObject *filter_type_create(void);
