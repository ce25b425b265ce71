/* The collector's side of the three kinds of record. */
#ifndef TENURE_RECORDS_H
#define TENURE_RECORDS_H

#include "target-runtime/src/system.h"

/* Takes all the memory that the enabled records will ever have. */
bool tenure_records_init(const tenure_options *options);
void tenure_records_shutdown(void);

/* Takes the heap lock itself. */
void tenure_record_allocation(const struct tenure_mutator *mutator, void *object);
void tenure_record_promotion(const struct tenure_promotion *promotion);

/* In follow.c. Callers hold the heap lock. */
void tenure_follow_init(size_t capacity);
void tenure_follow_allocation(void *object);
/* After tracing, while the dead can still be read. */
void tenure_follow_traced(bool major);

#endif
