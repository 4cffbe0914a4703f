/* Running a formula, and asking about one. */
#include "native.h"
#include "typeset.h"

#include "formula/operands.h"
#include "formula/syntax.h"
#include "formula/wavelet_filters.h"
#include "formula/wavelets.h"
#include "plan/explanation.h"
#include "plan/request.h"
#include "plan/wisdom/use.h"

PyObject *apply(PyObject *module, PyObject *arguments, PyObject *keywords) {
    static char *names[] = {"formula", "x", "axis", "length", "is_complex", "second", "data", "workers", "plan", NULL};
    PyObject *text = NULL, *second = Py_None, *data = NULL, *workers = Py_None, *plan = Py_None;
    PyArrayObject *x = NULL;
    int axis = 0, is_complex = 0;
    Py_ssize_t length = 0;
    if (!PyArg_ParseTupleAndKeywords(arguments, keywords, "UO!inp|OO!OO", names, &text, &PyArray_Type, &x, &axis,
                                     &length, &is_complex, &second, &PyDict_Type, &data, &workers, &plan))
        return NULL;
    if (axis < -PyArray_NDIM(x) || axis >= PyArray_NDIM(x) || length < 1)
        return PyErr_Format(PyExc_ValueError, "no axis %d can become %zd values", axis, length);
    if (!(x = promoted((PyObject *)x))) return NULL;
    Task task;
    task_start(&task, x);
    axis += axis < 0 ? task.rank : 0;
    task.lengths[axis] = task.shapes[OUT][axis] = length;
    task.types[OUT] = type_of(is_single(task.types[IN]), is_complex);
    PyObject *owner = PyTuple_Pack(2, text, data ? data : Py_None), *result = NULL;
    if (owner && (task.how.formula = PyUnicode_AsUTF8AndSize(text, NULL)) &&
        (task.how.threads = threads_from(workers)) &&
        (!data || (task.how.data = data_list(data, is_single(task.types[IN])))))
        result = run_or_record(&task, x, second, Py_None, plan, owner);
    PyMem_Free((void *)task.how.data);
    Py_XDECREF(owner);
    Py_DECREF(x);
    return result;
}

typedef struct {
    void (*answer)(Terms *, void *);
    whorl_problem problem;
    void *details;
} Question;

static void answer(Context *context, void *argument) {
    Question *q = argument;
    context_use_default_arithmetic(context);
    q->answer(&(Terms){context, .data = problem_data(context, &q->problem)}, q);
}

static void answer_on_deep_stack(Context *context, void *question) { context_run_deep(context, answer, question); }

/* The compiler works without the interpreter's lock. */
static bool ask(Question *question, PyObject *data) {
    whorl_error error;
    if (!(question->problem.data = data_list(data, question->problem.type == WHORL_F32))) return false;
    PyThreadState *thread = PyEval_SaveThread();
    whorl_status status = context_run(answer_on_deep_stack, question, &error);
    PyEval_RestoreThread(thread);
    PyMem_Free((void *)question->problem.data);
    return status == WHORL_OK || raise_failure(&error);
}

/* Texts go to free(). */
typedef struct {
    ArrayShape shape, operand; /* of rank 0 for none */
    int batch_rank;
    Term facts;
    char *latex;
} Description;

static void find_description(Terms *t, void *argument) {
    const Question *q = argument;
    Description *d = q->details;
    const Term *formula = with_its_data(t, formula_parse(t, q->problem.formula));
    if (formula->calls_blas)
        context_fail(t->context, WHORL_INVALID, "MatMul needs a BLAS, which only the whorl tool loads");
    d->facts = *formula;
    if (d->operand.rank > 1) check_operand_shape(t, formula, &d->operand, "the kernel");
    if (d->shape.rank) d->shape = result_shape(t, formula, &d->shape, &d->batch_rank);
    d->latex = strdup(typeset(t->context, formula));
}

static int read_shape(PyObject *tuple, void *place) {
    ArrayShape *shape = place;
    for (; shape->rank < Py_MIN(PyTuple_Size(tuple), MAX_ARRAY_RANK); shape->rank++)
        if (has_failed(shape->sizes[shape->rank] = integer_or_error(PyTuple_GetItem(tuple, shape->rank)))) break;
    return !PyErr_Occurred();
}

PyObject *describe(PyObject *module, PyObject *arguments) {
    Description d = {0};
    Question question = {find_description, .details = &d};
    PyObject *data = NULL;
    if (!PyArg_ParseTuple(arguments, "sO!O&O&", &question.problem.formula, &PyDict_Type, &data, read_shape, &d.shape,
                          read_shape, &d.operand))
        return NULL;
    if (!ask(&question, data)) return NULL;
    if (!d.latex) return PyErr_NoMemory();
    const Term *f = &d.facts;
    PyObject *result = Py_BuildValue("(LLNNNLNsiN)", (long long)f->rows, (long long)f->columns,
                                     PyBool_FromLong(term_is(f, TAKES_REAL)), PyBool_FromLong(result_is_real(f, false)),
                                     PyBool_FromLong(result_is_real(f, true)), (long long)f->second.length,
                                     PyBool_FromLong(f->second.is_real), d.latex, d.batch_rank,
                                     PyArray_IntTupleFromIntp(d.shape.rank, d.shape.sizes));
    free(d.latex);
    return result;
}

typedef struct {
    const char *stage;
    char *text;
} Stages;

static void refer_to_the_tool(Text *text, Isa isa, const Text *instructions) {
    text_print(text, "the whorl tool lists machine code\n");
}

static void find_stages(Terms *t, void *argument) {
    const Question *q = argument;
    Stages *stages = q->details;
    Request request = problem_request(t, problem_read(t->context, &q->problem, sizeof q->problem, &(size_t){0}));
    wisdom_consult(t, &request);
    stages->text = strdup(explained(t, &(Explanation){&request, stages->stage, .disassemble = refer_to_the_tool}));
}

PyObject *explain(PyObject *module, PyObject *arguments) {
    Stages stages = {0};
    Question question = {find_stages, .details = &stages};
    PyObject *data = NULL, *workers = NULL;
    int single = 0;
    if (!PyArg_ParseTuple(arguments, "sO!zpO", &question.problem.formula, &PyDict_Type, &data, &stages.stage, &single,
                          &workers))
        return NULL;
    question.problem.type = single ? WHORL_F32 : WHORL_F64;
    if (!(question.problem.threads = threads_from(workers)) || !ask(&question, data)) return NULL;
    PyObject *result = stages.text ? PyUnicode_FromString(stages.text) : PyErr_NoMemory();
    free(stages.text);
    return result;
}

typedef struct {
    const char *name;
    Py_ssize_t length, taps;
} Wavelet;

static void count_taps(Context *context, void *argument) {
    Wavelet *w = argument;
    const Term *filters = wavelet_filters(&(Terms){context}, w->name, (size_t)w->length, false);
    w->taps = filters ? filters->rows / 2 : 0;
}

PyObject *wavelet_taps(PyObject *module, PyObject *name) {
    Wavelet w = {0};
    whorl_error error;
    if (!(w.name = PyUnicode_AsUTF8AndSize(name, &w.length))) return NULL;
    return context_run(count_taps, &w, &error) ? raise_failure(&error) : PyLong_FromSsize_t(w.taps);
}

PyObject *wavelet_band_length(PyObject *module, PyObject *arguments) {
    Py_ssize_t n = 0, taps = 0;
    const char *mode = NULL;
    if (!PyArg_ParseTuple(arguments, "nns", &n, &taps, &mode)) return NULL;
    if (n < 1 || taps < 1 || n > MAX_TRANSFORM_LENGTH || taps > MAX_TRANSFORM_LENGTH)
        return PyErr_Format(PyExc_ValueError,
                            "the data has %zd values and the filters %zd; each must have from 1 to 2^40", n, taps);
    for (Border border = 0; border < BORDER_COUNT; border++)
        if (strcmp(mode, border_names[border]) == 0) return PyLong_FromLongLong(band_length(n, taps, border));
    return PyErr_Format(PyExc_ValueError, "unknown mode '%s'; the modes are " KNOWN_BORDERS, mode);
}
