// Checks a layout that is not from DWARF against the process.
#ifndef INSPECTOR_DECODER_MONO_LAYOUT_STRIPPED_CHECKS_H
#define INSPECTOR_DECODER_MONO_LAYOUT_STRIPPED_CHECKS_H

#include "inspector/decoder/mono/runtime.h"

enum {
    SAMPLE_SIZE = 16,
    MAX_PLAUSIBLE_COUNT = 1 << 30,
};

struct layout_check {
    const char *name; // of the variable that it starts from; NULL ends a list
    bool (*passes)(struct mono *mono);
};

static inline bool is_power(uint64_t number)
{
    return number && !(number & (number - 1));
}

bool mono_text_matches(struct mono *mono, address_t address, const char *pattern);
// Each MonoThreadInfo whose members agree with each other.
address_list mono_sound_threads(struct mono *mono);
// The name of the first that fails, or NULL.
const char *mono_run_checks(struct mono *mono, const struct layout_check *check);

// The variable from which the first check that fails starts, or NULL. The process may be running.
const char *mono_find_failed_check(struct mono *mono);

// Checks the layout of a stripped Mono, once. An extra that fails is taken out of the layout.
// Fails if anything else does, or with ERROR_MONO_NOT_STARTED if there is nothing to check yet.
bool mono_confirm_layout(struct mono *mono, struct error *error);

#endif
