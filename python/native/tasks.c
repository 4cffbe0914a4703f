/* Fits a task to its arrays' strides, and runs it. The plans are those of the library's cache. */
#include "native.h"

#include "plan/plan.h"

void *raise_failure(const whorl_error *error) {
    PyObject *message = PyUnicode_DecodeUTF8(error->message, (Py_ssize_t)strlen(error->message), "replace");
    if (message)
        PyErr_SetObject(error->status == WHORL_NO_MEMORY  ? PyExc_MemoryError
                        : error->status == WHORL_INTERNAL ? PyExc_RuntimeError
                                                          : PyExc_ValueError,
                        message);
    Py_XDECREF(message);
    return NULL;
}

void task_start(Task *task, PyArrayObject *x) {
    task->rank = PyArray_NDIM(x);
    task->types[IN] = task->types[OUT] = PyArray_TYPE(x);
    for (int i = 0; i < task->rank; i++) {
        task->shapes[IN][i] = task->shapes[OUT][i] = PyArray_DIM(x, i);
        task->lengths[i] = 0;
    }
    memset(&task->how, 0, sizeof task->how);
}

bool task_takes(const Task *task, PyArrayObject *x) {
    if (PyArray_TYPE(x) == task->types[IN] && PyArray_NDIM(x) == task->rank &&
        PyArray_CompareLists(PyArray_DIMS(x), task->shapes[IN], task->rank))
        return true;
    PyObject *objects[] = {(PyObject *)PyArray_DescrFromType(task->types[IN]),
                           PyArray_IntTupleFromIntp(task->rank, task->shapes[IN]),
                           PyArray_IntTupleFromIntp(PyArray_NDIM(x), PyArray_DIMS(x))};
    if (objects[1] && objects[2])
        PyErr_Format(PyExc_ValueError, "the plan is for %S of shape %R, not %S of shape %R", objects[0], objects[1],
                     PyArray_DESCR(x), objects[2]);
    for (int i = 0; i < LENGTH(objects); i++) Py_XDECREF(objects[i]);
    return false;
}

/* Strides count reals, since a complex array's need not be whole elements. result is NULL for a new one. */
static bool state_problem(whorl_problem *p, const Task *task, PyArrayObject *x, PyArrayObject *result) {
    int shift = is_single(task->types[IN]) ? 2 : 3;
    *p = (whorl_problem){.type = is_single(task->types[IN]) ? WHORL_F32 : WHORL_F64,
                         .formula = task->how.formula,
                         .data = task->how.data,
                         .in_split = PyTypeNum_ISCOMPLEX(task->types[IN]),
                         .out_split = PyTypeNum_ISCOMPLEX(task->types[OUT]),
                         .input = PyTypeNum_ISCOMPLEX(task->types[IN]) ? WHORL_COMPLEX : WHORL_REAL,
                         .norm = task->how.norm,
                         .scale = task->how.scale,
                         .opposite_sign = task->how.opposite_sign,
                         .in_place = result && PyArray_DATA(result) == PyArray_DATA(x),
                         .destroy_input = task->how.may_overwrite && PyArray_ISWRITEABLE(x),
                         .exact_strides = true,
                         .threads = task->how.threads,
                         .effort = task->how.effort,
                         .wisdom = task->how.effort == WHORL_ESTIMATE ? WHORL_USE_WISDOM : WHORL_ADD_WISDOM};
    int64_t contiguous[MAX_ARRAY_RANK];
    for (int64_t i = task->rank - 1, stride = 1 + p->out_split; i >= 0; stride *= task->shapes[OUT][i--])
        contiguous[i] = stride;
    for (int i = 0; i < task->rank; i++) {
        int64_t in = PyArray_STRIDE(x, i) >> shift, out = result ? PyArray_STRIDE(result, i) >> shift : contiguous[i];
        if (!task->lengths[i] && task->shapes[IN][i] == 1) continue;
        int at = task->lengths[i] ? p->rank++ : p->batch_rank++;
        if (at == WHORL_MAX_RANK) return REFUSE(PyExc_NotImplementedError, "Whorl transforms at most %d axes", at);
        (task->lengths[i] ? p->in_stride : p->in_distance)[at] = task->shapes[IN][i] > 1 ? in : 0;
        (task->lengths[i] ? p->out_stride : p->out_distance)[at] = task->shapes[OUT][i] > 1 ? out : 0;
        (task->lengths[i] ? p->in_n : p->batch)[at] = task->shapes[IN][i];
        if (!task->lengths[i]) continue;
        p->out_n[at] = task->shapes[OUT][i];
        p->n[at] = p->formula ? 0 : task->lengths[i];
        p->kinds[at] = p->formula ? 0 : task->kinds[i];
    }
    return true;
}

whorl_plan *task_plan(const Task *task, PyArrayObject *x) {
    whorl_problem problem;
    whorl_plan *plan = NULL;
    whorl_error error;
    if (!state_problem(&problem, task, x, NULL)) return NULL;
    PyThreadState *thread = PyEval_SaveThread();
    whorl_plan_create(&plan, &problem, &error);
    PyEval_RestoreThread(thread);
    return plan ? plan : raise_failure(&error);
}

/* What execution needs of the arrays, which other threads may reshape meanwhile. */
typedef struct {
    void *in, *second, *out;
    size_t second_bytes;
    bool gives_reals;
} Operands;

/* A formula's caller has said what it takes and gives, on which the arrays' sizes rest. A state starts as zeros. */
static bool execute(const whorl_plan *plan, Operands o, whorl_error *error) {
    size_t state_bytes = whorl_state_bytes(plan);
    void *state = state_bytes ? calloc(state_bytes, 1) : NULL;
    bool fits =
        plan->gives_reals == o.gives_reals && o.second_bytes == (plan->has_second ? plan->executable.second_bytes : 0);
    bool is_done = fits && plan_execute(plan, o.in, state ? state : o.second, o.out, NULL) == WHORL_OK;
    if (!is_done)
        *error =
            state_bytes && !state
                ? (whorl_error){WHORL_NO_MEMORY, .message = "out of memory: could not get the filter's state"}
                : (whorl_error){WHORL_INVALID, .message = "the result or the second array does not fit the formula"};
    free(state);
    return is_done;
}

static bool fill(const Task *task, const whorl_plan *ready, PyArrayObject *x, PyArrayObject *second,
                 PyArrayObject *result) {
    if (!PyArray_SIZE(result) || !PyArray_SIZE(x)) return PyArray_FillWithScalar(result, Py_False) == 0;
    whorl_problem problem;
    whorl_plan *plan = NULL;
    whorl_error error;
    if (!ready && !state_problem(&problem, task, x, result)) return false;
    Operands operands = {PyArray_DATA(x), second ? PyArray_DATA(second) : NULL, PyArray_DATA(result),
                         second ? (size_t)PyArray_NBYTES(second) : 0, !PyArray_ISCOMPLEX(result)};
    PyThreadState *thread = PyEval_SaveThread();
    bool is_done =
        (ready || !whorl_plan_create(&plan, &problem, &error)) && execute(ready ? ready : plan, operands, &error);
    whorl_plan_destroy(plan);
    PyEval_RestoreThread(thread);
    return is_done || raise_failure(&error);
}

/* As NumPy's functions do. */
static bool check_out(const Task *task, PyObject *given) {
    PyArrayObject *out = (PyArrayObject *)given;
    if (!PyArray_Check(given)) return REFUSE(PyExc_TypeError, "out must be an array");
    if (PyArray_NDIM(out) != task->rank || !PyArray_CompareLists(PyArray_DIMS(out), task->shapes[OUT], task->rank)) {
        PyObject *shape = PyArray_IntTupleFromIntp(task->rank, task->shapes[OUT]);
        if (shape) PyErr_Format(PyExc_ValueError, "output array has wrong shape; the result's is %R", shape);
        Py_XDECREF(shape);
        return false;
    }
    if (PyArray_TYPE(out) != task->types[OUT]) {
        PyArray_Descr *type = PyArray_DescrFromType(task->types[OUT]);
        bool fits = PyArray_CanCastTypeTo(type, PyArray_DESCR(out), NPY_SAME_KIND_CASTING);
        if (!fits)
            PyErr_Format(PyExc_TypeError, "cannot cast the result from %R to out's %R", type, PyArray_DESCR(out));
        Py_DECREF(type);
        if (!fits) return false;
    }
    return PyArray_FailUnlessWriteable(out, "output array") == 0;
}

/* Whether the code can write there itself. A formula may read its input to the end, so only kinds run in place. */
static bool can_receive(const Task *task, PyArrayObject *out, PyArrayObject *x, PyArrayObject *second) {
    if (PyArray_TYPE(out) != task->types[OUT] || !PyArray_ISBEHAVED(out) || (second && may_overlap(out, second)))
        return false;
    return !may_overlap(out, x) ||
           (!task->how.formula && PyArray_DATA(out) == PyArray_DATA(x) && PyArray_TYPE(out) == PyArray_TYPE(x) &&
            PyArray_SAMESHAPE(out, x) && PyArray_CompareLists(PyArray_STRIDES(out), PyArray_STRIDES(x), task->rank));
}

PyObject *task_run(const Task *task, const whorl_plan *ready, PyArrayObject *x, PyObject *given_second,
                   PyObject *given_out) {
    PyArrayObject *second = given_second == Py_None ? NULL : (PyArrayObject *)given_second,
                  *out = given_out == Py_None ? NULL : (PyArrayObject *)given_out;
    if (second && (!PyArray_Check(given_second) || !PyArray_ISCARRAY_RO(second)))
        return PyErr_Format(PyExc_TypeError, "the second array must be contiguous");
    if (out && !check_out(task, given_out)) return NULL;
    if (!out && task->how.may_overwrite && PyArray_IS_C_CONTIGUOUS(x) &&
        PyArray_CompareLists(task->shapes[IN], task->shapes[OUT], task->rank) && can_receive(task, x, x, second))
        out = x;
    bool is_direct = out && can_receive(task, out, x, second);
    PyArrayObject *result = is_direct ? (PyArrayObject *)Py_NewRef((PyObject *)out)
                                      : new_result(task->rank, task->shapes[OUT], task->types[OUT]);
    if (!result) return NULL;
    if (!PyArray_IS_C_CONTIGUOUS(result) || PyArray_DATA(result) == PyArray_DATA(x) ||
        (task->how.may_overwrite && !PyArray_ISWRITEABLE(x)))
        ready = NULL;
    bool is_done = fill(task, ready, x, second, result) && (is_direct || !out || PyArray_CopyInto(out, result) == 0);
    PyObject *returned = is_done ? Py_NewRef((PyObject *)(out ? out : result)) : NULL;
    Py_DECREF(result);
    return returned;
}
