/* The arguments of scipy.fft's functions, with its defaults and its kinds of error, as a task. */
#include "native.h"

#include "formula/definition.h"

#include <math.h>

/* The last two come only with the cosine and sine transforms. */
enum { FAMILY, IS_INVERSE, X, LENGTHS, AXES, NORM, OVERWRITE, WORKERS, PLAN, OUTPUT, TYPE, ORTHOGONALIZE };

typedef struct {
    Py_ssize_t items[MAX_ARRAY_RANK];
    int count;
} Integers;

typedef struct {
    whorl_kind kind; /* of the last axis */
    bool is_inverse, has_lengths;
    Integers axes, lengths;
} Transform;

static bool read_kind(Transform *t, Arguments a, Task *task) {
    Family family = (Family)PyLong_AsLong(a[FAMILY]);
    t->is_inverse = a[IS_INVERSE] == Py_True;
    task->how.opposite_sign = family == HFFT;
    t->kind = family == FFT                       ? (t->is_inverse ? WHORL_IDFT : WHORL_DFT)
              : family == WHT                     ? WHORL_WHT
              : family == SWHT                    ? WHORL_SWHT
              : t->is_inverse == (family == HFFT) ? WHORL_RDFT
                                                  : WHORL_IRDFT;
    if (family != DCT && family != DST) return true;
    Py_ssize_t type = integer_or_error(a[TYPE]);
    if (has_failed(type)) return false;
    if (type < 1 || type > 4)
        return REFUSE(PyExc_ValueError, "invalid %s type %zd", family == DCT ? "DCT" : "DST", type);
    if (t->is_inverse && (type == 2 || type == 3)) type = 5 - type;
    t->kind = (whorl_kind)((family == DCT ? WHORL_DCT1 : WHORL_DST1) + type - 1);
    return true;
}

static bool read_one_axis(Transform *t, Arguments a, const Task *task) {
    Py_ssize_t axis = integer_or_error(a[AXES]);
    if (has_failed(axis)) return false;
    if (axis < -task->rank || axis >= task->rank)
        return REFUSE(PyExc_IndexError, "axis %zd is out of range for an array of dimension %d", axis, task->rank);
    t->axes.count = 1;
    t->axes.items[0] = axis += axis < 0 ? task->rank : 0;
    Py_ssize_t n = task->shapes[IN][axis];
    t->lengths.items[0] = t->has_lengths ? integer_or_error(a[LENGTHS]) : t->kind == WHORL_IRDFT ? 2 * (n - 1) : n;
    if (t->lengths.items[0] > 0 || PyErr_Occurred()) return t->lengths.items[0] > 0;
    return REFUSE(PyExc_ValueError, "invalid number of data points (%zd) specified", t->lengths.items[0]);
}

static bool read_integers(Integers *list, PyObject *given, const char *name) {
    bool is_scalar = PyIndex_Check(given) && !PyArray_Check(given);
    PyObject *items = is_scalar ? PyTuple_Pack(1, given) : PySequence_Tuple(given);
    Py_ssize_t count = items ? PyTuple_Size(items) : 0;
    *list = (Integers){0};
    for (; list->count < count && list->count < MAX_ARRAY_RANK && !PyErr_Occurred(); list->count++)
        list->items[list->count] = integer_or_error(PyTuple_GetItem(items, list->count));
    Py_XDECREF(items);
    if (!PyErr_Occurred())
        return count == list->count || REFUSE(PyExc_ValueError, "%s exceeds dimensionality of input", name);
    if (PyErr_ExceptionMatches(PyExc_TypeError))
        PyErr_Format(PyExc_ValueError, "%s must be a scalar or iterable of integers", name);
    return false;
}

static const char *complaint_about_axes(Transform *t, bool has_axes, int rank) {
    if (!has_axes) t->axes.count = t->has_lengths ? t->lengths.count : rank;
    if (!has_axes && t->axes.count > rank) return "shape requires more axes than are present";
    uint64_t seen = 0;
    for (int i = 0; i < t->axes.count; i++) {
        Py_ssize_t axis = has_axes ? t->axes.items[i] : i - t->axes.count;
        if (axis < -rank || axis >= rank) return "axes exceeds dimensionality of input";
        t->axes.items[i] = axis += axis < 0 ? rank : 0;
        if (seen >> axis & 1) return "all axes must be unique";
        seen |= UINT64_C(1) << axis;
    }
    if (!t->axes.count)
        return t->kind == WHORL_RDFT || t->kind == WHORL_IRDFT ? "at least 1 axis must be transformed" : NULL;
    return t->has_lengths && t->lengths.count != t->axes.count
               ? "when given, axes and shape arguments have to be of the same length"
               : NULL;
}

static bool read_axes(Transform *t, Arguments a, const Task *task) {
    if ((a[AXES] != Py_None && !read_integers(&t->axes, a[AXES], "axes")) ||
        (t->has_lengths && !read_integers(&t->lengths, a[LENGTHS], "shape")))
        return false;
    const char *complaint = complaint_about_axes(t, a[AXES] != Py_None, task->rank);
    if (complaint) return REFUSE(PyExc_ValueError, "%s", complaint);
    Py_ssize_t *n = t->lengths.items, least = 1;
    for (int i = 0; i < t->axes.count; i++) {
        if (!t->has_lengths || n[i] == -1) n[i] = task->shapes[IN][t->axes.items[i]];
        least = Py_MIN(least, n[i]);
    }
    if (least < 1) {
        PyObject *tuple = PyArray_IntTupleFromIntp(t->axes.count, n), *list = tuple ? PySequence_List(tuple) : NULL;
        if (list) PyErr_Format(PyExc_ValueError, "invalid number of data points (%R) specified", list);
        Py_XDECREF(tuple);
        Py_XDECREF(list);
        return false;
    }
    if (t->kind == WHORL_IRDFT && !t->has_lengths) n[t->axes.count - 1] = Py_MAX(2 * (n[t->axes.count - 1] - 1), 1);
    return true;
}

static bool place_axes(const Transform *t, Task *task) {
    for (int i = 0; i < t->axes.count; i++) {
        Py_ssize_t axis = t->axes.items[i], n = task->lengths[axis] = t->lengths.items[i];
        task->kinds[axis] = i == t->axes.count - 1 ? t->kind : (whorl_kind)kind_of_leading_axes((TermKind)t->kind);
        task->shapes[OUT][axis] = task->kinds[axis] == WHORL_RDFT ? n / 2 + 1 : n;
        if (n > MAX_TRANSFORM_LENGTH) return REFUSE(PyExc_ValueError, "the length %zd is past the limit of 2^40", n);
        if (t->kind == WHORL_DCT1 && n < 2)
            return REFUSE(PyExc_RuntimeError, "a DCT of type 1 needs at least two points");
    }
    return true;
}

static bool is_text(PyObject *given, const char *text) {
    return PyUnicode_Check(given) && PyUnicode_CompareWithASCIIString(given, text) == 0;
}

/* The library's orthonormal form is the one with scaled ends, so the other mixtures of the two need a factor. */
static bool read_norm(const Transform *t, Arguments a, Task *task) {
    bool is_backward = a[NORM] == Py_None || is_text(a[NORM], "backward"),
         is_ortho = !is_backward && is_text(a[NORM], "ortho");
    if (!is_backward && !is_ortho && !is_text(a[NORM], "forward"))
        return REFUSE(PyExc_ValueError, "Invalid norm value %R, should be \"backward\", \"ortho\" or \"forward\"",
                      a[NORM]);
    task->how.norm = is_ortho ? WHORL_ORTHO : is_backward == t->is_inverse ? WHORL_DIVIDE : WHORL_UNSCALED;
    if (t->kind < WHORL_DCT1 || t->kind > WHORL_DST4 || a[ORTHOGONALIZE] == Py_None) return true;
    int scales_ends = PyObject_IsTrue(a[ORTHOGONALIZE]);
    if (scales_ends < 0 || scales_ends == is_ortho) return scales_ends >= 0;
    double length = 1;
    for (int i = 0; i < t->axes.count; i++) length *= (double)logical_length((TermKind)t->kind, t->lengths.items[i]);
    task->how.scale = task->how.norm == WHORL_UNSCALED ? sqrt(length) : 1 / sqrt(length);
    task->how.norm = is_ortho ? WHORL_UNSCALED : WHORL_ORTHO;
    return true;
}

/* It may replace *x. */
static PyObject *transformed(PyArrayObject **x, Arguments a, bool (*read)(Transform *, Arguments, const Task *)) {
    Task task;
    Transform t;
    t.axes.count = t.lengths.count = 0;
    t.has_lengths = a[LENGTHS] != Py_None;
    task_start(&task, *x);
    if (!read_kind(&t, a, &task)) return NULL;
    if (t.kind == WHORL_RDFT && PyArray_ISCOMPLEX(*x))
        return PyErr_Format(PyExc_TypeError, "x must be a real sequence");
    int overwrites = PyObject_IsTrue(a[OVERWRITE]);
    if (overwrites < 0 || !read(&t, a, &task) || !place_axes(&t, &task) || !read_norm(&t, a, &task) ||
        !(task.how.threads = threads_from(a[WORKERS])))
        return NULL;
    if (!t.axes.count && a[OUTPUT] == Py_None && a[PLAN] == Py_None) return PyArray_FROM_O(a[X]);
    if (!t.axes.count) return PyErr_Format(PyExc_ValueError, "at least 1 axis must be transformed");
    bool single = is_single(task.types[IN]);
    if (t.kind == WHORL_IRDFT && !(*x = converted(*x, task.types[IN] = type_of(single, true)))) return NULL;
    if (t.kind <= WHORL_IRDFT) task.types[OUT] = type_of(single, t.kind != WHORL_IRDFT);
    task.how.may_overwrite = overwrites;
    return run_or_record(&task, *x, Py_None, a[OUTPUT], a[PLAN], Py_None);
}

static PyObject *transform(Arguments a, Py_ssize_t count, bool (*read)(Transform *, Arguments, const Task *)) {
    long family = count ? PyLong_AsLong(a[FAMILY]) : -1;
    if (family < FFT || family > SWHT || count != (family == DCT || family == DST ? ORTHOGONALIZE : OUTPUT) + 1)
        return PyErr_Format(PyExc_TypeError, "the arguments do not fit a family of transforms");
    PyArrayObject *x = promoted(a[X]);
    PyObject *result = x ? transformed(&x, a, read) : NULL;
    Py_XDECREF((PyObject *)x);
    return result;
}

PyObject *along_axis(PyObject *module, Arguments arguments, Py_ssize_t count) {
    return transform(arguments, count, read_one_axis);
}
PyObject *along_axes(PyObject *module, Arguments arguments, Py_ssize_t count) {
    return transform(arguments, count, read_axes);
}
