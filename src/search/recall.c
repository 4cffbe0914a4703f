#include "search/recall.h"

#include "formula/syntax.h"
#include "kernel/catalogue.h"

static const Rule wisdom = {"wisdom", SUBJECT_TRANSFORM}, codelet = {"codelet", SUBJECT_TRANSFORM};

static const Term *known_kernel(Terms *t, const Term *transform, const Setting *setting) {
    const Catalogue *catalogue = setting->target->machine.catalogue;
    for (int i = 0; catalogue && i < catalogue->kernel_count; i++) {
        const KnownKernel *k = &catalogue->kernels[i];
        if (k->kind == transform->kind && k->length == transform->param[0] && k->vec == setting->vec &&
            k->real_bytes == setting->target->real_bytes)
            return formula_parse(t, k->body);
    }
    return NULL;
}

const Rule *recall(Terms *t, const Term *term, const Setting *setting, const Term **solution) {
    if (setting->in_kernel)
        return (*solution = is_transform(term) ? known_kernel(t, term, setting) : NULL) ? &codelet : NULL;
    const Recollection *known =
        setting->vec == vector_elements(setting->target) && setting->lanes == 1 ? setting->wisdom : NULL;
    while (known && known->problem != term) known = known->next;
    *solution = known ? known->solution : NULL;
    return known ? &wisdom : NULL;
}
