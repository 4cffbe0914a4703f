/* Libraries that are loaded only when they are asked for. */
#pragma once

/* A library's functions, by a list of names that ends with NULL. Returns NULL, or why it could not. */
const char *load_functions(const char *library, const char *const *names, void *functions);

/* For a list FUNCTIONS(X): a member and a name for each, after the header's own macros have added their versions. */
#define AS_MEMBER(name) __typeof__(name) *(name);
#define AS_NAME(name) QUOTED(name),
#define QUOTED(name) #name
