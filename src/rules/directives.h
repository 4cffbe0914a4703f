/* Turns what a formula's author asks for into tags, before any rule applies. */
#pragma once

#include "rules/setting.h"

/* vector(n) becomes lanes, and parallel(n) a par tag for so many threads. Unless they are kept, imported functions give
 * way to their matrices. */
const Term *follow_directives(Terms *t, const Term *term, const Target *target, int threads, bool keeps_imports);
