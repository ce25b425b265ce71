/* The nursery's free space: TLABs for threads, PLABs for survivors. Callers hold the heap lock. */
#ifndef TENURE_NURSERY_H
#define TENURE_NURSERY_H

#include "target-runtime/src/spaces/start_map.h"

/* `may_grow` lets it take more than its size, as far as pins leave it short of a window. */
bool tenure_nursery_init(bool may_grow);

/* At least its size. A small nursery may exceed that while the heap has plenty of room. */
size_t tenure_nursery_largest_window(void);
/* After a sweep: lets threads, and then the next survivors, use this much of the free space. */
void tenure_nursery_set_window(size_t size, bool keeps_survivors);

bool tenure_nursery_has_room(size_t size);
/* The size of a thread's next TLAB, after one that had `tail` bytes left. */
size_t tenure_nursery_vary(size_t usual, size_t tail, uint32_t *random);
/* Gives the thread a TLAB, not yet zeroed, of at least `size` bytes. Returns its size, or 0. */
size_t tenure_nursery_refill(struct tenure_mutator *mutator, size_t size);
/* Of all objects so far, but for those in TLABs that threads still have. */
size_t tenure_nursery_filled_bytes(void);

/* The rest is for pauses, in this order. */

/* Takes every thread's TLAB away. */
void tenure_nursery_begin(void);

/* The object that contains `address`, or NULL. Quickest with `hint`, an object below it. */
char *tenure_nursery_find(uintptr_t address, char *hint);

/* The open promotion buffer: copy to `next`, and bump it. */
struct plab {
    char *start;
    char *next;
    char *end;
};

/* Finds room for a survivor that does not fit in `plab`, which it may replace. NULL if none. */
char *tenure_nursery_place(struct plab *plab, size_t size);
void tenure_nursery_close_plab(struct plab *plab);
/* For an object that stays where it is. */
void tenure_nursery_keep(const char *object);

/* Those that earlier collections left dormant; see dormant.h. The sweep adds any that were kept. */
extern struct start_map tenure_dormant_starts __attribute__((visibility("hidden")));
/* Words that lie in one of those, or in a filler between two. Not all of the latter are there. */
extern struct start_map tenure_dormant_words __attribute__((visibility("hidden")));
size_t tenure_nursery_dormant_count(void);
/*
 * Makes ordinary young objects of those that are not in `held`, from the address `from` on. Stops
 * once it has dealt with about `most` objects, and returns where to go on; or 0 at the end.
 */
uintptr_t tenure_nursery_wake_dormant(const struct start_map *held, uintptr_t from, size_t most);

/* Visits what has been kept or placed so far, except in open PLABs. `visit` may add more. */
void tenure_nursery_each_kept(object_visitor *visit, void *context);
/* Visits what was neither moved nor kept, once tracing is over. */
void tenure_nursery_each_dead(object_visitor *visit, void *context);

/* Frees all that was not kept or placed. */
void tenure_nursery_sweep(void);
/* Gives back to the system all but `spare` bytes of its free space, if it may grow. */
void tenure_nursery_trim(size_t spare);

#endif
