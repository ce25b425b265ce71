// What every part of the Mono decoder shares: the layout, and the means to read by it.
#ifndef INSPECTOR_DECODER_MONO_RUNTIME_H
#define INSPECTOR_DECODER_MONO_RUNTIME_H

#include "inspector/decoder/mono/collector.h"
#include "inspector/decoder/mono/layout/layout.h"
#include "inspector/model/decoder.h"

struct mono {
    struct decoder base;
    struct module *module;
    struct mono_layout layout;
    const struct mono_collector *collector;
    void *collector_state;
    struct stripped_mono *stripped; // NULL if the layout is from DWARF
    struct derivation *derivation;  // NULL unless it is not from a table either
    bool is_layout_confirmed;
    struct map image_states;          // by MonoImage; forgotten at each stop
    struct symbol_file *symbol_files; // a list; forgotten at each stop
    uint64_t freed_code_size;         // of all unloaded app domains, as of the last stop
};

static inline struct mono *mono_of(struct decoder *decoder)
{
    return (struct mono *)decoder;
}

static inline uint64_t peek(struct mono *mono, address_t structure, struct member member)
{
    return reader_member(mono->base.reader, structure, member);
}

static inline uint64_t peek_word(struct mono *mono, address_t address)
{
    return reader_word(mono->base.reader, address);
}

// 0 if this release has no such variable.
static inline uint64_t peek_variable(struct mono *mono, struct variable variable)
{
    return reader_variable(mono->base.reader, variable);
}

// Bypasses the page cache, for one member from each of very many pages. False if unreadable.
static inline bool peek_uncached(struct mono *mono, address_t structure, struct member member,
                                 uint64_t *value)
{
    uint8_t bytes[WORD_SIZE] = {0};
    size_t size = min_u64(member.size, sizeof bytes);
    bool is_read = target_read(mono->base.target, structure + member.offset, bytes, size) == size;
    *value = is_read ? member_decode(member, bytes) : 0;
    return is_read;
}

static inline uint64_t fault_count(const struct mono *mono)
{
    return mono->base.reader->faults;
}

// The declared length of an array.
static inline uint32_t array_length(struct member array)
{
    return array.stride ? array.size / array.stride : 0;
}

static inline address_t array_element(address_t structure, struct member array, uint64_t index)
{
    return structure + array.offset + index * array.stride;
}

static inline address_t variable_element(struct variable array, uint64_t index)
{
    return array_element(array.address, array.shape, index);
}

// Adds a gap unless `is_whole`. `what` is a noun phrase.
static inline void require_whole(struct heap *heap, bool is_whole, const char *what)
{
    if (!is_whole)
        heap_add_gap(heap, "Mono's %s could not be read in full", what);
}

#endif
