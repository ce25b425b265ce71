/*
 * Concurrent marking by incremental update. It marks the old generation and ignores the nursery.
 * Each minor collection meanwhile shades what roots and survivors refer to, and saves the strips
 * that were given unmarked objects as mod-union cards to be rescanned. The final pause traces the
 * rest.
 *
 * All this is for one thread at a time: the marker, or a pause that has suspended it. Whatever does
 * not fit in a queue becomes dirty cards, so marking cannot fail.
 */
#ifndef TENURE_MARKING_H
#define TENURE_MARKING_H

#include "target-runtime/src/collect/filter.h"
#include "target-runtime/src/spaces/cards.h"

/* Catching up leaves more cards than this to the marker, or to the final pause. */
#define MAX_CATCH_UP_CARDS 4096

void tenure_marking_init(void);

bool tenure_marking_is_open(void);
/* `expected_cards` is about how many each pause will find dirty. */
void tenure_marking_open(bool evacuating, size_t expected_cards);
/* `slot` is where a newly tenured object refers to the old `object`, or else NULL. */
void tenure_marking_shade(char *object, void *slot);
void tenure_marking_remember(struct strip_set set);
/* For the end of a pause, since the blocks may have grown. */
void tenure_marking_update_barrier(void);
size_t tenure_marking_cards_left(void);

/* Does a few microseconds of work. False if there was none. */
bool tenure_marking_step(void);
/*
 * For the end of a minor pause: works for at most `budget_ns`, and returns whether that was enough.
 * If so the final pause will find little to mark, which an idle marker does not prove: the program
 * may have taken a long list from under it. With `may_leave_cards` it is enough that time ran out
 * with only cards left.
 */
bool tenure_marking_catch_up(uint64_t budget_ns, bool may_leave_cards);

/* Turns the work that is left into dirty cards. Returns whether evacuation is still on. */
bool tenure_marking_close(void);
/* After that: the slots of a weak type that are left for the final pause, which empties the list.
 */
group_list *tenure_marking_undecided(tenure_type type);
/* Forgets all work in hand; the caller discards the marks and the cards. */
void tenure_marking_abandon(void);

#endif
