#include "gen/names.h"

#include "base/text.h"

#include <dlfcn.h>
#include <fnmatch.h>
#include <string.h>

static bool is_among(const char *name, const char *words) {
    for (const char *at = words; (at = strstr(at, name)) != NULL; at++)
        if (at[-1] == ' ' && at[strlen(name)] == ' ') return true;
    return false;
}

/* With those of C++, which may include the header, and the macros of the standard headers that are included. */
static const char keywords[] = " alignas alignof and asm auto bitand bitor bool break case catch char class compl "
                               "complex concept const constexpr continue"
                               " default delete do double else enum explicit export extern false float for friend goto "
                               "if inline int linux long main mutable"
                               " namespace new noexcept not nullptr operator or private protected public register "
                               "requires restrict return short signed"
                               " sizeof static struct switch template this throw true try typedef typeid typename "
                               "typeof union unix unsigned using virtual"
                               " void volatile while xor NULL NAN INFINITY offsetof isfinite signbit alloca ";

static bool is_reserved(const char *name) {
    static const char *const patterns[] = {"*_t", "*_MAX",     "*_MIN",  "*INT*_C", "EXIT_*",         "FP_*",
                                           "M_*", "HUGE_VAL*", "MATH_*", "WHORL_*", "v*q_[fsu][0-9]*"};
    for (int i = 0; i < LENGTH(patterns); i++)
        if (fnmatch(patterns[i], name, 0) == 0) return true;
    return is_among(name, keywords);
}

void check_function_name(Context *context, const char *what, const char *name) {
    static const char letters[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";

    const char *fault = !strspn(name, letters) || name[strspn(name, formatted(context, "%s_0123456789", letters))]
                            ? "is not a letter followed by letters, digits and underscores"
                        : is_reserved(name)         ? "is reserved in C"
                        : dlsym(RTLD_DEFAULT, name) ? "is a name of the C library"
                                                    : NULL;
    if (fault) context_fail(context, WHORL_INVALID, "%s '%.40s' %s", what, name, fault);
}
