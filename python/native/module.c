/* The module whorl._native, which python/whorl/_native.pyi describes. */
#define IMPORTS_NUMPY
#include "native.h"

#include <libgen.h>
#include <unistd.h>

static PyObject *promote(PyObject *module, PyObject *given) { return (PyObject *)promoted(given); }

static PyObject *fast_length(PyObject *module, PyObject *arguments) {
    PyObject *given = NULL;
    int is_real = 0;
    if (!PyArg_ParseTuple(arguments, "Op", &given, &is_real)) return NULL;
    Py_ssize_t target = integer_or_error(given);
    if (has_failed(target)) return NULL;
    if (target < 0) return PyErr_Format(PyExc_ValueError, "Target length must be positive");
    if (target > MAX_TRANSFORM_LENGTH)
        return PyErr_Format(PyExc_ValueError, "Target length is too large to perform an FFT: %R", given);
    return PyLong_FromLongLong(whorl_fast_length(target, is_real));
}

static PyObject *clear_cache(PyObject *module, PyObject *unused) {
    whorl_cache_clear();
    free_spare_result();
    Py_RETURN_NONE;
}

static const char *folder_of(const char *path, char room[PATH_MAX]) {
    snprintf(room, PATH_MAX, "%s", path);
    return dirname(room);
}

static PyObject *transfer_wisdom(whorl_status (*transfer)(whorl_type, const char *, whorl_error *), PyObject *given) {
    PyObject *path = NULL;
    whorl_error error;
    if (!PyUnicode_FSConverter(given, &path)) return NULL;
    const char *name = PyBytes_AsString(path);
    PyThreadState *thread = PyEval_SaveThread();
    whorl_status status = transfer(WHORL_BOTH, name, &error);
    bool is_out_of_reach = status && access(transfer == whorl_wisdom_load ? name : folder_of(name, (char[PATH_MAX]){0}),
                                            transfer == whorl_wisdom_load ? R_OK : W_OK);
    PyEval_RestoreThread(thread);
    if (is_out_of_reach) PyErr_SetFromErrnoWithFilenameObject(PyExc_OSError, given);
    Py_DECREF(path);
    if (is_out_of_reach) return NULL;
    return status ? raise_failure(&error) : Py_NewRef(Py_None);
}

static PyObject *load_wisdom(PyObject *module, PyObject *path) { return transfer_wisdom(whorl_wisdom_load, path); }
static PyObject *save_wisdom(PyObject *module, PyObject *path) { return transfer_wisdom(whorl_wisdom_save, path); }

#define METHOD(function) ((PyCFunction)(void (*)(void))(function))

static PyMethodDef functions[] = {
    {"along_axis", METHOD(along_axis), METH_FASTCALL},
    {"along_axes", METHOD(along_axes), METH_FASTCALL},
    {"apply", METHOD(apply), METH_VARARGS | METH_KEYWORDS},
    {"describe", describe, METH_VARARGS},
    {"explain", explain, METH_VARARGS},
    {"promote", promote, METH_O},
    {"fast_length", fast_length, METH_VARARGS},
    {"wavelet_taps", wavelet_taps, METH_O},
    {"band_length", wavelet_band_length, METH_VARARGS},
    {"set_workers", set_workers, METH_O},
    {"get_workers", get_workers, METH_NOARGS, "get_workers()\n--\n\nThe default number of workers in this thread."},
    {"clear_cache", clear_cache, METH_NOARGS,
     "clear_cache()\n--\n\nFree the plans that only the cache holds, and the spare result."},
    {"load_wisdom", load_wisdom, METH_O,
     "load_wisdom(path, /)\n--\n\nVerify a wisdom file, and use it for later plans."},
    {"save_wisdom", save_wisdom, METH_O,
     "save_wisdom(path, /)\n--\n\nWrite what was loaded, and what timed plans have found."},
    {NULL},
};

static bool add(PyObject *module, const char *name, PyObject *value) {
    bool is_added = PyModule_AddObjectRef(module, name, value) == 0;
    Py_XDECREF(value);
    return is_added;
}

PyMODINIT_FUNC PyInit__native(void) {
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "whorl._native", NULL, -1, functions};
    static const char *const families[] = {
        [FFT] = "FFT", [RFFT] = "RFFT", [HFFT] = "HFFT", [DCT] = "DCT", [DST] = "DST", [WHT] = "WHT", [SWHT] = "SWHT"};
    import_array();
    PyObject *module = arrays_initialise() ? PyModule_Create(&definition) : NULL;
    bool is_whole = module && add(module, "Plan", plan_type_create()) && add(module, "Filter", filter_type_create()) &&
                    add(module, "version", PyUnicode_FromString(whorl_version()));
    for (int i = 0; i < LENGTH(families) && is_whole; i++) is_whole = add(module, families[i], PyLong_FromLong(i));
    if (!is_whole) Py_CLEAR(module);
    return module;
}
