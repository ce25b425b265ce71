/*
 * Asks the kernel which pages have been written to, by any means. It sends no signal and fails no
 * system call. This needs Linux 6.7 and leave to call userfaultfd(2). Callers hold the heap lock.
 */
#ifndef TENURE_WRITE_WATCH_H
#define TENURE_WRITE_WATCH_H

#include "target-runtime/src/system.h"

void tenure_watch_init(bool wanted);
void tenure_watch_shutdown(void);
/* In the child of a fork, where nothing is watched. */
void tenure_watch_forked(void);

/* False once it is known not to work. */
bool tenure_watch_may_work(void);

/* All ranges are of whole pages. Only what has been enrolled can be watched. */
bool tenure_watch_enroll(struct tenure_range range);
/* The pages count as unwritten from now on, if this works. Each first write costs a page fault. */
void tenure_watch_start(struct tenure_range range);
void tenure_watch_stop(struct tenure_range range);

/*
 * Before each collection's questions, which take time for every page. None need be asked while the
 * process takes no page fault. `still_threads` are those that cannot be writing to a watched page.
 */
void tenure_watch_begin_round(size_t still_threads);

typedef void written_visitor(void *context, struct tenure_range written);

/* In ascending order. What is not watched, or is in any doubt, counts as written. */
void tenure_watch_each_written(struct tenure_range range, written_visitor *visit, void *context);

#endif
