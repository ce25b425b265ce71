// Mono's lists and tables. Each reader appends what it finds, and is false if the container is
// unreadable in part, circular or past the limit. Memory grows only with what was really read.
#ifndef INSPECTOR_DECODER_MONO_CONTAINERS_H
#define INSPECTOR_DECODER_MONO_CONTAINERS_H

#include "inspector/decoder/mono/runtime.h"

// Refuses at once a long range whose end is nowhere, which is what a damaged length gives.
bool mono_may_be_readable(struct mono *mono, struct range range);
bool mono_read_words(struct mono *mono, address_t start, uint64_t count, address_list *words);
// An array whose address and length are members of `structure`.
bool mono_read_counted(struct mono *mono, address_t structure, struct member data,
                       struct member count, address_list *words);
// Keeps null elements. Those that are read list types or methods, so the limit on types applies.
bool mono_read_pointer_array(struct mono *mono, address_t array, address_list *words);

// The nodes of a linked list, whose links may carry tags.
bool mono_read_chain(struct mono *mono, address_t first, struct member next, address_list *nodes);
// The same, for a caller that reads each node itself.
typedef bool link_reader(void *context, address_t node, address_t *next);
bool mono_follow_chain(address_t node, link_reader *read_link, void *context, address_list *nodes);

// The rest fill a list that is empty.

// The entries of a chained hash table, by address. A null table has none.
bool mono_read_hash(struct mono *mono, address_t table, const struct hash_layout *layout,
                    address_list *entries);
// The values of a MonoGHashTable, of either design.
bool mono_read_object_hash_values(struct mono *mono, address_t table, address_list *values);

// The loaded app domains.
bool mono_read_domains(struct mono *mono, address_list *domains);
// The structure that has a domain's pool and its list of vtables.
address_t mono_domain_memory(struct mono *mono, address_t domain);
// Appends.
bool mono_list_vtables(struct mono *mono, address_t domain, address_list *vtables);

#endif
