#include "inspector/decoder/mono/execution/threads.h"

#include "inspector/decoder/mono/containers.h"
#include "inspector/decoder/mono/metadata/classes.h"
#include "inspector/decoder/mono/metadata/names.h"
#include "support/sort.h"

enum {
    METHOD_IS_STATIC = 0x10, // ECMA-335, II.23.1.10
    MAX_CALLBACKS = 4096,
    SEARCHED_CODE = 2048,
};

static bool is_dying(const struct heap_thread *thread)
{
    VECTOR_EACH(frame, &thread->frames)
        if (frame->role == FRAME_ROLE_REPORTS_UNHANDLED)
            return true;
    return thread->fault.signal && !thread->fault.is_external;
}

static bool returns_text(struct mono *mono, address_t method)
{
    const struct execution_layout *layout = &mono->layout.execution;
    address_t signature = layout->signature.exists ? peek(mono, method, layout->signature) : 0;
    address_t result = signature ? peek(mono, signature, layout->result) : 0;
    return result && mono_read_type(mono, result).element == ELEMENT_STRING;
}

// Mono frees the entry point of a delegate only if it has a target, and marshals no generic one.
static void add_callback(struct mono *mono, struct heap *heap, address_t pair)
{
    const struct execution_layout *layout = &mono->layout.execution;
    address_t klass = peek(mono, pair, layout->delegates.klass);
    address_t method = peek(mono, pair, layout->delegates.method);
    if (!method || !mono_is_class(mono, klass) || mono_class_definition(mono, klass) != klass ||
        peek(mono, method, mono->layout.metadata.method.flags) & METHOD_IS_STATIC)
        return;
    struct callback callback = {mono_class_name(mono, heap, klass),
                                mono_method_name(mono, heap, method)};
    if (!is_library_name(callback.method) && heap->execution.callbacks.count < MAX_CALLBACKS)
        vector_push(&heap->execution.callbacks, callback);
}

COMPARATOR(compare_callbacks, struct callback, BY_TEXT(method) || BY_TEXT(delegate_class))

// Nothing says whose the freed code was. But each app domain remembers every pair of a delegate
// class and a method that it has compiled a `new` for.
static void read_callbacks(struct mono *mono, struct heap *heap, const address_list *domains)
{
    const struct execution_layout *layout = &mono->layout.execution;
    const struct hash_layout *hash = &mono->layout.container.glib_hash;
    if (!mono->layout.code.jit.domain_info.exists || !layout->delegates.table.exists)
        return;
    VECTOR_EACH(domain, domains) {
        address_t info = peek(mono, *domain, mono->layout.code.jit.domain_info);
        address_list entries = {0};
        mono_read_hash(mono, info ? peek(mono, info, layout->delegates.table) : 0, hash, &entries);
        VECTOR_EACH(entry, &entries)
            add_callback(mono, heap, peek(mono, *entry, hash->key));
        vector_free(&entries);
    }
    // The table's own order changes from run to run.
    vector_sort(&heap->execution.callbacks, compare_callbacks);
}

// Of code that is in no file and no table. A delegate's entry point starts by attaching the thread
// to its app domain, and freeing it leaves most of that in place.
static bool is_freed_entry_point(struct mono *mono, const address_list *domains, address_t ip)
{
    uint8_t code[SEARCHED_CODE];
    size_t size = sizeof code;
    if (target_read(mono->base.target, ip - size, code, size) < size)
        size = target_read(mono->base.target, ip - ip % sizeof code, code, ip % sizeof code);
    VECTOR_EACH(domain, domains) {
        uint32_t low_half = (uint32_t)*domain;
        if (memmem(code, size, &low_half, sizeof low_half))
            return true;
    }
    return false;
}

void mono_review_native_calls(struct mono *mono, struct heap *heap, const frame_code_list *codes)
{
    address_list domains = {0};
    size_t first = 0;
    VECTOR_EACH(thread, &heap->threads) {
        size_t count = first + thread->frames.count <= codes->count && is_dying(thread)
                           ? thread->frames.count
                           : 0;
        for (size_t i = 0; i < count; i++) {
            struct frame *frame = &thread->frames.items[i];
            const struct code *code = &codes->items[first + i];
            if (code->kind == CODE_METHOD && frame->method.wrapper == WRAPPER_NATIVE_CALL)
                frame->returns_text = returns_text(mono, code->owner);
            if (code->kind != CODE_NATIVE || frame->omitted ||
                symbols_module_at(mono->base.symbols, frame->ip))
                continue;
            if (!domains.count) {
                mono_read_domains(mono, &domains);
                read_callbacks(mono, heap, &domains);
            }
            frame->is_freed = is_freed_entry_point(mono, &domains, frame->ip);
        }
        first += thread->frames.count;
    }
    vector_free(&domains);
}
