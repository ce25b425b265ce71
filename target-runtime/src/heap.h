/* The state that every part shares: tenure_heap and tenure_inline_state. It calls no other part. */
#ifndef TENURE_HEAP_H
#define TENURE_HEAP_H

/* Returns both to what they were before tenure_init(). */
void tenure_heap_reset(void);

#endif
