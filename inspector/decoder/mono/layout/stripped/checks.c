// Each check starts from a located variable and follows members of the table, so it tests both. It
// must hold at every instruction of a healthy runtime, and passes if its variable is missing.
#include "inspector/decoder/mono/layout/stripped/checks.h"

#include "inspector/decoder/errors.h"
#include "inspector/decoder/mono/containers.h"
#include "inspector/decoder/mono/layout/stripped/stripped.h"
#include "inspector/decoder/mono/metadata/classes.h"

enum {
    ATTEMPTS = 3, // a running process may change under a check
    MAX_CHECKED_THREADS = 256,
    MAX_TEXT_LENGTH = 4096,
    MAX_SMALL_SIZE = 4096, // of one of the first classes, or of an unwind program
    LAST_SUSPEND_POLICY = 3,
    MIN_MONITORS = 16,
};

bool mono_text_matches(struct mono *mono, address_t address, const char *pattern)
{
    text_buffer text = {0};
    bool matches = reader_string(mono->base.reader, address, MAX_TEXT_LENGTH, &text) &&
                   text.count && text_matches(pattern, text_string(&text));
    vector_free(&text);
    return matches;
}

static bool is_instance(struct mono *mono, address_t object, const char *class_name)
{
    address_t vtable = peek_word(mono, object) & ~(address_t)POINTER_TAG_MASK;
    address_t klass = peek(mono, vtable, mono->layout.object.vtable.klass);
    return mono_text_matches(mono, peek(mono, klass, mono->layout.metadata.klass.name), class_name);
}

static bool check_corlib(struct mono *mono)
{
    const struct metadata_layout *layout = &mono->layout.metadata;
    address_t image = peek(mono, mono->layout.object.defaults.address, mono->layout.object.corlib);
    address_t assembly = peek(mono, image, layout->image.assembly);
    return peek(mono, assembly, layout->image.of_assembly) == image &&
           mono_text_matches(mono, peek(mono, assembly, layout->assembly.name), "mscorlib") &&
           mono_text_matches(mono, peek(mono, image, layout->image.guid), "*-*-*-*-*");
}

static bool is_sound_vtable(struct mono *mono, address_t vtable, address_t domain)
{
    const struct object_layout *objects = &mono->layout.object;
    const struct metadata_layout *layout = &mono->layout.metadata;
    address_t klass = peek(mono, vtable, objects->vtable.klass);
    address_t name = peek(mono, klass, layout->klass.name);
    address_t field = peek(mono, klass, layout->klass.fields);
    bool is_exception = mono_text_matches(mono, name, "*Exception");
    return peek(mono, vtable, objects->vtable.domain) == domain && mono_is_class(mono, klass) &&
           peek(mono, vtable, objects->vtable.rank) == peek(mono, klass, layout->klass.rank) &&
           peek(mono, vtable, objects->vtable.gc_descr) ==
               peek(mono, klass, layout->klass.gc_descr) &&
           peek(mono, klass, layout->klass.instance_size) - objects->header_size < MAX_SMALL_SIZE &&
           mono_text_matches(mono, name, "*") &&
           (!field || !is_exception || peek(mono, field, layout->field.parent) == klass ||
            !peek(mono, klass, layout->klass.field_count)) &&
           (!is_exception || (peek(mono, klass, layout->klass.has_references) &&
                              !peek(mono, klass, layout->klass.valuetype)));
}

static bool check_root_domain(struct mono *mono)
{
    const struct metadata_layout *layout = &mono->layout.metadata;
    const struct container_layout *containers = &mono->layout.container;
    address_t domain = peek_word(mono, peek_variable(mono, layout->domain.list));
    address_t vtables = peek(mono, domain, layout->domain.vtables);
    uint64_t count = peek(mono, vtables, containers->pointer_array.len);
    address_t first = peek(mono, vtables, containers->pointer_array.pdata);
    for (uint64_t i = 0; i < min_u64(count, SAMPLE_SIZE); i++)
        if (!is_sound_vtable(mono, peek_word(mono, first + i * WORD_SIZE), domain))
            return false;
    address_t code = peek(mono, domain, layout->domain.jit_info_table);
    return count && peek(mono, domain, layout->domain.id) == 0 &&
           is_power(peek_variable(mono, layout->domain.count)) &&
           peek(mono, code, mono->layout.code.jit.chunk_count) - 1 < MAX_PLAUSIBLE_COUNT;
}

// A thread's descriptor starts with a pointer to itself.
static bool is_sound_before_contexts(struct mono *mono, address_t info)
{
    const struct thread_layout *layout = &mono->layout.thread;
    address_t pthread = peek(mono, info, layout->key);
    return pthread && peek_word(mono, pthread) == pthread &&
           peek(mono, info, layout->stack_limit) < peek(mono, info, layout->stack_end);
}

// A thread's record has saved contexts in it, whose size depends on the C library and the compiler.
// These members come after them, and agree with each other only at their true offsets.
static bool is_sound_after_contexts(struct mono *mono, address_t info)
{
    const struct thread_layout *layout = &mono->layout.thread;
    address_t jit_data = peek(mono, info, layout->jit_data);
    address_t handles = peek(mono, info, layout->handle_stack);
    address_t chunk = peek(mono, handles, layout->handles.bottom);
    return jit_data &&
           peek_word(mono, array_element(info, layout->tls, layout->lmf_key)) ==
               jit_data + layout->lmf.head.offset &&
           chunk && peek(mono, handles, layout->handles.top) &&
           peek(mono, chunk, layout->handles.size) <= array_length(layout->handles.elements);
}

// Some thread may be half way through starting or ending.
address_list mono_sound_threads(struct mono *mono)
{
    const struct thread_layout *layout = &mono->layout.thread;
    address_t info = peek(mono, layout->list.address, layout->head);
    address_list sound = {0};
    for (unsigned i = 0; i < MAX_CHECKED_THREADS && (info &= ~(address_t)POINTER_TAG_MASK); i++) {
        if (is_sound_before_contexts(mono, info) && is_sound_after_contexts(mono, info))
            vector_push(&sound, info);
        info = peek(mono, info, layout->next);
    }
    return sound;
}

static bool check_threads(struct mono *mono)
{
    address_list sound = mono_sound_threads(mono);
    bool has_any = sound.count;
    vector_free(&sound);
    return has_any;
}

static bool check_suspend_policy(struct mono *mono)
{
    struct variable policy = mono->layout.thread.suspend_policy;
    return !policy.address || peek_variable(mono, policy) - 1 < LAST_SUSPEND_POLICY;
}

static bool check_managed_threads(struct mono *mono)
{
    const struct thread_layout *layout = &mono->layout.thread;
    address_list threads = {0};
    mono_read_object_hash_values(mono, peek_variable(mono, layout->managed), &threads);
    bool is_any_sound = false;
    for (size_t i = 0; i < threads.count && !is_any_sound; i++) {
        address_t thread = threads.items[i], pthread = peek(mono, thread, layout->internal.tid);
        is_any_sound = is_instance(mono, thread, "InternalThread") && pthread &&
                       peek_word(mono, pthread) == pthread &&
                       peek(mono, thread, layout->internal.managed_id) - 1 < MAX_PLAUSIBLE_COUNT;
    }
    vector_free(&threads);
    return is_any_sound;
}

static bool check_finalizer_thread(struct mono *mono)
{
    address_t thread = peek_variable(mono, mono->layout.thread.finalizer);
    return !thread || is_instance(mono, thread, "InternalThread");
}

static bool check_unwind_programs(struct mono *mono)
{
    const struct code_layout *layout = &mono->layout.code;
    if (!layout->jit.programs.address)
        return true;
    address_t first = peek_word(mono, peek_variable(mono, layout->jit.programs));
    return first && peek(mono, first, layout->jit.program_length) < MAX_SMALL_SIZE;
}

static bool check_aot_modules(struct mono *mono)
{
    const struct code_layout *layout = &mono->layout.code;
    const struct hash_layout *hash = &mono->layout.container.glib_hash;
    address_list entries = {0};
    bool is_sound = mono_read_hash(mono, peek_variable(mono, layout->aot.modules), hash, &entries);
    VECTOR_EACH(entry, &entries)
        is_sound &= peek(mono, peek(mono, *entry, hash->value), layout->aot.assembly) ==
                    peek(mono, *entry, hash->key);
    vector_free(&entries);
    return is_sound;
}

static bool check_monitors(struct mono *mono)
{
    const struct execution_layout *layout = &mono->layout.execution;
    address_t array = peek_variable(mono, layout->monitor.arrays);
    uint64_t count = array ? peek(mono, array, layout->monitor.count) : MIN_MONITORS;
    return count >= MIN_MONITORS && is_power(count);
}

static bool check_pool(struct mono *mono)
{
    const struct execution_layout *layout = &mono->layout.execution;
    address_t pool = layout->pool.worker.address;
    return !pool || (peek(mono, pool, layout->pool.limit) <= MAX_PLAUSIBLE_COUNT &&
                     peek(mono, pool, layout->pool.max_working) <= INT16_MAX);
}

// Later ones rely on those before.
static const struct layout_check CHECKS[] = {
    {"mono_defaults", check_corlib},
    {"appdomains_list", check_root_domain},
    {"thread_list", check_threads},
    {"threads", check_managed_threads},
    {"gc_thread", check_finalizer_thread},
    {"cached_info", check_unwind_programs},
    {"aot_modules", check_aot_modules},
    {"monitor_allocated", check_monitors},
    {"worker", check_pool},
    {"mono_threads_suspend_policy_hidden_dont_modify", check_suspend_policy},
    {0},
};

const char *mono_run_checks(struct mono *mono, const struct layout_check *check)
{
    for (; check->name; check++) {
        unsigned failures = 0;
        while (!check->passes(mono)) {
            if (++failures == ATTEMPTS)
                return check->name;
            reader_forget(mono->base.reader);
        }
    }
    return NULL;
}

const char *mono_find_failed_check(struct mono *mono)
{
    const char *name =
        mono->collector->find_failed_check ? mono->collector->find_failed_check(mono) : NULL;
    return name ? name : mono_run_checks(mono, CHECKS);
}

// Asks two variables, so that a misplaced one cannot pass for a runtime that has not started.
static bool has_started(struct mono *mono)
{
    const struct thread_layout *layout = &mono->layout.thread;
    return peek_variable(mono, layout->managed) || peek_variable(mono, layout->finalizer);
}

static bool confirm(struct mono *mono, struct error *error)
{
    uint64_t faults = fault_count(mono);
    if (!has_started(mono)) {
        return fault_count(mono) == faults
                   ? error_raise(error, ERROR_MONO_NOT_STARTED,
                                 "Mono is loaded, but has not set up its heap yet")
                   : error_raise(error, ERROR_MONO_STATE_UNREADABLE,
                                 "the state of Mono's collector at " ADDRESS_FORMAT
                                 " cannot be read",
                                 mono->base.reader->last_fault);
    }
    for (const char *name; (name = mono_find_failed_check(mono));)
        if (!stripped_mono_distrust(mono->stripped, name) || !stripped_mono_resolve(mono, NULL))
            return error_set(error, "by the built-in table, %s makes no sense", name);
    return true;
}

bool mono_confirm_layout(struct mono *mono, struct error *error)
{
    if (mono->stripped && !mono->is_layout_confirmed) {
        uint64_t faults = fault_count(mono);
        mono->is_layout_confirmed = confirm(mono, error);
        mono->base.reader->faults = faults;
        reader_forget(mono->base.reader);
    }
    return !mono->stripped || mono->is_layout_confirmed;
}
