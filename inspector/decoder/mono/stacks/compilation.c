// Mono records no thread with a compilation, and 4.8 records nothing. But the method is handed down
// through the frames that lead to the compiler, so it is the one that most of those frames hold.
#include "inspector/decoder/mono/stacks/frames.h"

#include "inspector/decoder/mono/arch/arch.h"
#include "inspector/decoder/mono/containers.h"
#include "inspector/decoder/mono/metadata/classes.h"
#include "inspector/decoder/mono/metadata/images.h"

enum {
    VOTING_FRAMES = 4,
    MAX_VOTING_WORDS = 512,
};

// Looking at the call spares the pause a search of the symbol table.
static bool calls_compiler(struct mono *mono, const struct activation *caller)
{
    address_t return_address = caller->state.registers.pc;
    return caller->point->code.kind == CODE_NATIVE &&
           symbols_module_at(mono->base.symbols, return_address) == mono->module &&
           mono_arch(mono)->called_function(mono, return_address) ==
               mono->layout.code.compilation.function;
}

static void read_methods_in_flight(struct mono *mono, struct map *methods)
{
    const struct code_layout *layout = &mono->layout.code;
    // What is being compiled now says nothing about a stack that was copied earlier.
    if (!layout->compilation.data.address || mono->base.reader->stack_copy.bytes)
        return;
    address_list entries = {0};
    mono_read_pointer_array(
        mono, peek(mono, layout->compilation.data.address, layout->compilation.in_flight),
        &entries);
    VECTOR_EACH(entry, &entries)
        map_add(methods, peek(mono, *entry, layout->compilation.method));
    vector_free(&entries);
}

static bool is_plain_text(struct mono *mono, address_t address)
{
    text_buffer text = {0};
    struct arena arena = {0};
    bool is_plain = reader_string(mono->base.reader, address, MAX_NAME_LENGTH, &text) &&
                    text.count &&
                    strcmp(text_name(&arena, text.items, text.count, 1), text.items) == 0;
    arena_free(&arena);
    vector_free(&text);
    return is_plain;
}

// A wrapper has no token, and many other records have a class and a pointer where it has them.
static bool is_method(struct mono *mono, address_t word)
{
    const struct metadata_layout *layout = &mono->layout.metadata;
    if (!word || word % WORD_SIZE)
        return false;
    bool has_token =
        peek(mono, word, layout->method.token) >> TOKEN_TABLE_SHIFT == TABLE_METHOD_DEF;
    if ((!has_token && !peek(mono, word, layout->method.wrapper_type)) ||
        !mono_is_class(mono, peek(mono, word, layout->method.klass)))
        return false;
    address_t name = peek(mono, word, layout->method.name);
    return has_token ? reader_unsigned(mono->base.reader, name, 1) > ' '
                     : is_plain_text(mono, name);
}

static void read_frame_values(struct mono *mono, const struct activation *activation,
                              address_list *values)
{
    const struct arch *arch = mono->base.arch;
    for (size_t i = 0; i < arch->callee_saved_count; i++)
        vector_push(values, activation->state.registers.general[arch->callee_saved[i]]);
    // Word by word, because the reader may have a sample's copy of a stack that has moved on.
    uint64_t count = min_u64(range_size(activation->stack) / WORD_SIZE, MAX_VOTING_WORDS);
    for (uint64_t i = 0; i < count; i++)
        vector_push(values, peek_word(mono, activation->stack.start + i * WORD_SIZE));
}

// `taken` holds the methods of the compilations further out.
static address_t elect_method(struct mono *mono, const activation_list *activations, size_t first,
                              const struct map *in_flight, const struct map *taken)
{
    struct map voters = {0}; // for each candidate, a bit for each frame that holds it
    address_t winner = 0;
    int most = 0;
    for (size_t i = 0; i < VOTING_FRAMES && first + i < activations->count; i++) {
        address_list values = {0};
        read_frame_values(mono, &activations->items[first + i], &values);
        VECTOR_EACH(value, &values) {
            if (map_find(taken, *value) ||
                !(in_flight->count ? map_find(in_flight, *value) != NULL : is_method(mono, *value)))
                continue;
            int votes = __builtin_popcountll(*map_at(&voters, *value) |= 1U << i);
            if (votes > most) {
                most = votes;
                winner = *value;
            }
        }
        vector_free(&values);
    }
    map_free(&voters);
    return winner;
}

void mono_find_compilations(struct mono *mono, const activation_list *activations,
                            compilation_list *compilations)
{
    struct map in_flight = {0}, taken = {0};
    for (size_t caller = activations->count; caller-- > 1;) {
        if (!calls_compiler(mono, &activations->items[caller]))
            continue;
        if (!taken.count)
            read_methods_in_flight(mono, &in_flight);
        address_t method = elect_method(mono, activations, caller - 1, &in_flight, &taken);
        map_add(&taken, method);
        vector_push(compilations, (struct compilation){caller - 1, method});
    }
    map_free(&taken);
    map_free(&in_flight);
}
