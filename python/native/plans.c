/* The type Plan: a task that was recorded, with its code for the strides that it was recorded on. */
#include "native.h"

typedef struct {
    PyObject base;
    Task task;
    bool is_claimed;
    whorl_plan *code; /* NULL until it is recorded */
    npy_intp strides[MAX_ARRAY_RANK];
    PyObject *owner;
    whorl_data *data;
} Plan;

static PyTypeObject *plan_type;

static PyObject *create(PyTypeObject *type, PyObject *arguments, PyObject *keywords) {
    static const char *const efforts[] = {"estimate", "measure", "patient"};
    const char *effort = NULL;
    if (!PyArg_ParseTuple(arguments, "s", &effort)) return NULL;
    for (whorl_effort i = 0; i <= WHORL_PATIENT; i++) {
        if (strcmp(effort, efforts[i]) != 0) continue;
        Plan *plan = (Plan *)PyType_GenericAlloc(type, 0);
        if (plan) plan->task.how.effort = i;
        return (PyObject *)plan;
    }
    return PyErr_Format(PyExc_ValueError, "effort must be 'estimate', 'measure' or 'patient', not '%s'", effort);
}

static void destroy(PyObject *self) {
    Plan *plan = (Plan *)self;
    whorl_plan_destroy(plan->code);
    Py_XDECREF(plan->owner);
    PyMem_Free(plan->data);
    free_instance(self);
}

static PyObject *record(Plan *plan, const Task *task, PyArrayObject *x, PyObject *owner) {
    plan->is_claimed = true;
    plan->task = *task;
    plan->owner = Py_NewRef(owner);
    for (int i = 0; i < task->rank; i++) plan->strides[i] = PyArray_STRIDE(x, i);
    if (task->how.data &&
        !(plan->task.how.data = plan->data = data_list(PyTuple_GetItem(owner, 1), is_single(task->types[IN]))))
        return NULL;
    plan->code = task_plan(&plan->task, x);
    return plan->code ? Py_NewRef((PyObject *)plan) : NULL;
}

static bool is_same_transform(const Task *a, const Task *b) {
    bool is_same = a->rank == b->rank && a->types[IN] == b->types[IN] && !a->how.formula == !b->how.formula;
    for (int i = 0; i < a->rank && is_same; i++)
        is_same = a->shapes[IN][i] == b->shapes[IN][i] && a->lengths[i] == b->lengths[i] &&
                  (!a->lengths[i] || a->how.formula || a->kinds[i] == b->kinds[i]);
    return is_same;
}

PyObject *run_or_record(Task *task, PyArrayObject *x, PyObject *second, PyObject *out, PyObject *given,
                        PyObject *owner) {
    Plan *plan = given == Py_None ? NULL : (Plan *)given;
    if (plan && !PyObject_TypeCheck(given, plan_type))
        return PyErr_Format(PyExc_NotImplementedError, "a precomputed plan must come from whorl.plan");
    if (!task_takes(task, x)) return NULL; /* reading the arguments has run the caller's code */
    if (plan && plan->is_claimed && !is_same_transform(&plan->task, task))
        return PyErr_Format(PyExc_ValueError, "the plan is for another transform, shape or dtype");
    if (plan) task->how.effort = plan->task.how.effort;
    if (plan && !plan->is_claimed) return record(plan, task, x, owner);
    task->how.may_overwrite |= is_private(x);
    return task_run(task, NULL, x, second, out);
}

static PyObject *call(PyObject *self, PyObject *arguments, PyObject *keywords) {
    static char *names[] = {"x", "out", "second", NULL};
    const Plan *plan = (Plan *)self;
    PyObject *given = NULL, *out = Py_None, *second = Py_None;
    if (!PyArg_ParseTupleAndKeywords(arguments, keywords, "O|OO", names, &given, &out, &second)) return NULL;
    if (!plan->code) return PyErr_Format(PyExc_ValueError, "the plan is empty");
    PyArrayObject *x = promoted(given);
    if (x && PyArray_CanCastSafely(PyArray_TYPE(x), plan->task.types[IN])) x = converted(x, plan->task.types[IN]);
    PyObject *result = NULL;
    if (x && task_takes(&plan->task, x))
        result = task_run(&plan->task,
                          PyArray_CompareLists(PyArray_STRIDES(x), plan->strides, plan->task.rank) ? plan->code : NULL,
                          x, second, out);
    Py_XDECREF((PyObject *)x);
    return result;
}

static PyObject *formula(PyObject *self, void *unused) {
    return PyUnicode_FromString(whorl_plan_formula(((Plan *)self)->code));
}

PyObject *plan_type_create(void) {
    static PyGetSetDef properties[] = {{"formula", formula, NULL, "The fully rewritten formula."}, {NULL}};
    plan_type = (PyTypeObject *)callable_type("whorl._native.Plan", sizeof(Plan), create, destroy, call,
                                              (PyType_Slot){Py_tp_getset, properties});
    return Py_XNewRef((PyObject *)plan_type);
}
