#include "native.h"

#include <sys/mman.h>

enum { LINE = 64, SMALLEST_ALIGNED = 2048, SMALLEST_ON_HUGE_PAGES = 4 << 20, LARGEST_SPARE = 256 << 20, PAGE = 4096 };

/* The last large result that was freed. Fresh pages can cost as much as a transform. The GIL guards it. */
static struct {
    void *block;
    size_t bytes;
} spare;

void free_spare_result(void) {
    free(spare.block);
    spare.block = NULL;
    spare.bytes = 0;
}

/* NumPy's own blocks start at 16 modulo 64, where every vector that is stored splits a cache line. */
static void *allocate(void *unused, size_t bytes) {
    void *block = bytes == spare.bytes ? spare.block : NULL;
    if (block) spare.block = NULL;
    if (bytes >= SMALLEST_ON_HUGE_PAGES) free_spare_result();
    if (block) return block;
    if (posix_memalign(&block, LINE, bytes) != 0) return NULL;
    size_t skipped = -(uintptr_t)block % PAGE;
    if (bytes >= SMALLEST_ON_HUGE_PAGES) madvise((char *)block + skipped, bytes - skipped, MADV_HUGEPAGE);
    return block;
}

static void *allocate_zeros(void *unused, size_t count, size_t size) { return calloc(count, size); }
static void *reallocate(void *unused, void *block, size_t bytes) { return realloc(block, bytes); }

static void release(void *unused, void *block, size_t bytes) {
    if (bytes < SMALLEST_ON_HUGE_PAGES || bytes > LARGEST_SPARE || (uintptr_t)block % LINE) {
        free(block);
        return;
    }
    free_spare_result();
    spare.block = block;
    spare.bytes = bytes;
}

static PyDataMem_Handler aligned_memory = {"whorl", 1, {NULL, allocate, allocate_zeros, reallocate, release}};
static PyObject *aligned_handler;

bool arrays_initialise(void) { return (aligned_handler = PyCapsule_New(&aligned_memory, "mem_handler", NULL)); }

PyArrayObject *new_result(int rank, const npy_intp *shape, int type) {
    double reals = PyTypeNum_ISCOMPLEX(type) ? 2 : 1;
    for (int i = 0; i < rank; i++) reals *= (double)shape[i];
    if (reals * (is_single(type) ? 4 : 8) < SMALLEST_ALIGNED)
        return (PyArrayObject *)PyArray_SimpleNew(rank, shape, type);
    PyObject *usual = PyDataMem_SetHandler(aligned_handler);
    if (!usual) return NULL;
    PyObject *result = PyArray_SimpleNew(rank, shape, type), *failure[3];
    PyErr_Fetch(failure, failure + 1, failure + 2);
    Py_XDECREF(PyDataMem_SetHandler(usual));
    Py_DECREF(usual);
    PyErr_Restore(failure[0], failure[1], failure[2]);
    return (PyArrayObject *)result;
}

PyArrayObject *converted(PyArrayObject *array, int type) {
    if (!array || (PyArray_TYPE(array) == type && PyArray_ISBEHAVED_RO(array))) return array;
    PyObject *result = PyArray_FromArray(array, PyArray_DescrFromType(type), NPY_ARRAY_ALIGNED | NPY_ARRAY_FORCECAST);
    Py_DECREF(array);
    return (PyArrayObject *)result;
}

PyArrayObject *promoted(PyObject *given) {
    PyArrayObject *array =
        (PyArrayObject *)(PyArray_CheckExact(given) ? Py_NewRef(given) : PyArray_FROM_OF(given, NPY_ARRAY_ENSUREARRAY));
    if (!array) return NULL;
    int type = PyArray_TYPE(array);
    if (type != NPY_LONGDOUBLE && type != NPY_CLONGDOUBLE)
        return converted(array, type_of(is_single(type) || type == NPY_HALF, PyTypeNum_ISCOMPLEX(type)));
    Py_DECREF(array);
    PyErr_SetString(PyExc_NotImplementedError, "Whorl computes in single and double precision, not in long double");
    return NULL;
}

bool is_private(PyArrayObject *array) {
    return Py_REFCNT((PyObject *)array) == 1 && PyArray_CHKFLAGS(array, NPY_ARRAY_OWNDATA);
}

static char *end_of(PyArrayObject *array, int direction) {
    char *end = PyArray_BYTES(array) + (direction > 0 ? PyArray_ITEMSIZE(array) : 0);
    for (int i = 0; i < PyArray_NDIM(array); i++)
        if (PyArray_STRIDE(array, i) * direction > 0) end += PyArray_STRIDE(array, i) * (PyArray_DIM(array, i) - 1);
    return end;
}

bool may_overlap(PyArrayObject *a, PyArrayObject *b) {
    return end_of(a, -1) < end_of(b, 1) && end_of(b, -1) < end_of(a, 1);
}

Py_ssize_t integer_or_error(PyObject *given) { return PyNumber_AsSsize_t(given, NULL); }

whorl_data *data_list(PyObject *dictionary, bool single) {
    whorl_data *list = PyMem_Calloc((size_t)PyDict_Size(dictionary) + 1, sizeof *list), *next = list;
    if (!list) return (whorl_data *)PyErr_NoMemory();
    PyObject *name = NULL, *values = NULL;
    for (Py_ssize_t place = 0; PyDict_Next(dictionary, &place, &name, &values); next++) {
        PyArrayObject *array = (PyArrayObject *)values;
        if (!PyArray_Check(values) || !PyArray_ISCARRAY_RO(array) ||
            PyArray_TYPE(array) != type_of(single, PyArray_ISCOMPLEX(array)))
            PyErr_Format(PyExc_TypeError, "the data %R is no contiguous array of the input's precision", name);
        else
            *next = (whorl_data){PyUnicode_AsUTF8AndSize(name, NULL), PyArray_DATA(array), PyArray_SIZE(array),
                                 PyArray_ISCOMPLEX(array)};
        if (next->name) continue;
        PyMem_Free(list);
        return NULL;
    }
    return list;
}
