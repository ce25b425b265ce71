#include "inspector/decoder/mono/metadata/assemblies.h"

#include "inspector/decoder/mono/containers.h"

struct domain_states {
    size_t count;
    bool is_any_unloading, is_any_being_freed;
};

static struct domain_states read_states(struct mono *mono)
{
    const struct metadata_layout *layout = &mono->layout.metadata;
    address_list domains = {0};
    mono_read_domains(mono, &domains);
    struct domain_states states = {.count = domains.count};
    VECTOR_EACH(domain, &domains) {
        int64_t state = (int64_t)peek(mono, *domain, layout->domain.state);
        states.is_any_unloading |= state != layout->domain.created_state;
        states.is_any_being_freed |= state == layout->domain.unloaded_state;
    }
    vector_free(&domains);
    return states;
}

bool mono_is_freeing_domain(struct mono *mono)
{
    return read_states(mono).is_any_being_freed;
}

// Domains reuse each other's IDs and addresses, so the only lasting trace of an unloaded one is in
// a statistic: the size of the code of all that were freed.
enum type_lifetime mono_classify_types(struct decoder *decoder)
{
    struct mono *mono = mono_of(decoder);
    struct domain_states states = read_states(mono);
    mono->freed_code_size = peek_variable(mono, mono->layout.metadata.domain.freed_code_size);
    // Even with one domain listed: 4.8 takes a domain off the list before it frees anything.
    if (mono->freed_code_size || states.is_any_unloading)
        return TYPES_COME_AND_GO;
    return states.count <= 1 ? TYPES_STAY : TYPES_MAY_GO;
}

bool mono_has_freed_types(struct decoder *decoder)
{
    struct mono *mono = mono_of(decoder);
    // The usual reader's cache still shows the stop.
    struct reader *cached = mono->base.reader, fresh;
    reader_init(&fresh, mono->base.target);
    mono->base.reader = &fresh;
    // In this order, because the statistic grows before the domain leaves the list.
    bool has_freed = mono_is_freeing_domain(mono);
    reader_forget(&fresh);
    has_freed |=
        peek_variable(mono, mono->layout.metadata.domain.freed_code_size) != mono->freed_code_size;
    mono->base.reader = cached;
    reader_deinit(&fresh);
    return has_freed;
}
