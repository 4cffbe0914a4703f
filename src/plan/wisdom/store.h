/* The process's wisdom. When it is full, the oldest entries of the least effort go. */
#pragma once

#include "plan/wisdom/format.h"

/* Adds them all or none. An entry replaces one with the same key, unless that took more effort. */
void store_add(Context *context, WisdomEntries entries);

bool store_is_empty(void);

/* Whether adding it would change anything. */
bool store_would_take(const WisdomEntry *entry);

typedef bool WisdomFilter(const WisdomEntry *entry, const void *data);

/* Copies of those that pass, oldest first. */
WisdomEntries store_select(Context *context, WisdomFilter *passes, const void *data);

/* Whether any was removed. */
bool store_remove(WisdomFilter *passes, const void *data);

/* A filter whose data is a whorl_type. */
bool is_of_type(const WisdomEntry *entry, const void *type);
