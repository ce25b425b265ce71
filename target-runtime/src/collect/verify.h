/* TENURE_VERIFY: checks the whole heap against the invariants of layout.h. */
#ifndef TENURE_VERIFY_H
#define TENURE_VERIFY_H

/* For a pause, with no TLAB open. Aborts at the first fault. `when` is "before" or "after". */
void tenure_verify_heap(const char *when);

#endif
