/* What is kept beside the heap about classes, values and objects. */
#ifndef TENURE_TABLES_H
#define TENURE_TABLES_H

#include "target-runtime/src/mutator/roots.h"
#include "target-runtime/src/object.h"

/* Class descriptors. */
void tenure_classes_shutdown(void);

/* Makes every value a plain pointer, until the host describes its tags. */
bool tenure_tags_init(void);
void tenure_tags_shutdown(void);

/*
 * Identity hashes. An old object's comes from its address, and a young one's is in a table that
 * parallels the nursery. An object that moves with a hash moves to a block, where it keeps the hash
 * in a word after its end. No other object pays anything.
 */

/* In the header of a small object. The second is for old ones, and so may be one of cement.h's. */
#define HASH_TAKEN TENURE_LARGE_MARK
#define HASH_APPENDED (HASH_TAKEN << 1)

TENURE_INLINE size_t room_for_hash(uint64_t header)
{
    return header & HASH_TAKEN ? sizeof(tenure_word) : 0;
}

/* Before `object` is copied to a block with room for its hash. Returns the copy's header. */
uint64_t tenure_hash_move(const char *object, uint64_t header, char *copy);
/* For the end of a pause: gives back what the table has for the free parts of the nursery. */
void tenure_hashes_trim(void);
void tenure_hashes_shutdown(void);

#endif
