/*
 * Under TENURE_VERIFY or AddressSanitizer, memory that objects have left is closed, and is used
 * again as late as possible, so that a stale pointer is reported at its first use. Callers hold the
 * heap lock, or work for a pause that does.
 */
#ifndef TENURE_QUARANTINE_H
#define TENURE_QUARANTINE_H

#include "target-runtime/src/object.h"

enum quarantine {
    QUARANTINE_NONE,
    QUARANTINE_PAGES,  /* inaccessible pages; so where it can, an object gets pages of its own */
    QUARANTINE_SHADOW, /* AddressSanitizer's, which is exact */
};

/* So many objects get pages of their own in the nursery between collections, and as many blocks. */
#define MOST_ISOLATED 4096

extern enum quarantine tenure_quarantine __attribute__((visibility("hidden")));

/* Before the heap is reserved. */
void tenure_quarantine_choose(uint64_t flags);
/* How much address space each space goes through before it uses any again. */
size_t tenure_quarantine_span(void);
bool tenure_quarantine_init(void);
void tenure_quarantine_shutdown(void);

/* At the start of each collection: reports writes that could not be trapped. */
void tenure_quarantine_check(void);
/* For the report: the object has died, or is forwarded. It must not be closed yet. */
void tenure_quarantine_note(const char *object);

/* Whole pages go back to the system. All is zero when it is opened again. */
void tenure_quarantine_close(struct tenure_range range);
void tenure_quarantine_open(struct tenure_range range);

/* For the slots of a block that stays, which must remain readable from outside. */
void tenure_quarantine_close_slots(struct tenure_range range);
void tenure_quarantine_open_slots(struct tenure_range range);

_Noreturn void tenure_quarantine_give_up(void);

#endif
