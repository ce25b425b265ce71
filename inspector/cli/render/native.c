#include "inspector/cli/render/native.h"

#include "inspector/analysis/dotnet/unity.h"
#include "inspector/analysis/spaces/residency.h"
#include "inspector/cli/lacks.h"

enum {
    IMPORTS_NAMED = 8,
    CALLS_NAMED = 4,
    LEAST_SHARE = 10, // of a cause, for a size to be worth a mention: one part in this many
};

const char *owner_state_name(unsigned state)
{
    static const char *const NAMES[] = {
        [OWNER_LIVE] = "live", [OWNER_FINALIZABLE] = "finalizable", [OWNER_DEAD] = "dead"};
    return NAMES[state];
}

const char *native_lack_in_words(struct heap *heap)
{
    const struct native_memory *native = &heap->native;
    if (heap->lacks & PART_NATIVE)
        return lack_in_words(heap, PART_NATIVE);
    if (native_knows_allocator(native))
        return native->damage;
    return arena_format(&heap->arena, "the allocator%s%s%s is unknown: only glibc's malloc is read",
                        native->allocator ? ", " : "", native->allocator ? native->allocator : "",
                        native->allocator ? "," : "");
}

static bool is_in_array(const struct native_owner *owner)
{
    return owner->field[0] == '[';
}

static void append_owner(text_buffer *text, const struct native_cause *cause)
{
    const struct native_owner *owner = &cause->owner;
    bool is_one = owner->count == 1;
    struct label size = label_size(cause->resident), count = label_count(owner->count);
    if (!owner->example) {
        text_format(text, "The static field %s owns %s of native memory", owner->holder, size.text);
        return;
    }
    text_format(text, "%s %s%s%s of %s", count.text, owner->holder ? "" : "dead ",
                is_in_array(owner) ? "element" : "object", is_one ? "" : "s", owner->class_name);
    if (owner->holder)
        text_format(text, ", held by %s,", owner->holder);
    text_format(text, " %sown%s %s of native memory", owner->holder ? "" : "still ",
                is_one ? "s" : "", size.text);
    const char *field = is_in_array(owner) ? strchr(owner->field, '.') : owner->field;
    if (field)
        text_format(text, " through the field %s", field + (*field == '.'));
}

void append_native_cause(text_buffer *text, const struct native_cause *cause)
{
    static const char *const WORDS[] = {
        [CAUSE_UNOWNED] = "is in blocks from malloc that no live object points at",
        [CAUSE_FREE] = "has been freed, but malloc has not given it back to the system",
        [CAUSE_RUNTIME] = "is the runtime's own, for loaded assemblies and compiled code",
        [CAUSE_ENGINE] = "is the Unity engine's, which the managed heap does not explain",
        [CAUSE_OTHER] = "was mapped directly, and is not from malloc",
        [CAUSE_UNKNOWN] = "is in use for something that cannot be told",
    };
    if (cause->kind == CAUSE_OWNER)
        append_owner(text, cause);
    else
        text_format(text, "%s of native memory %s", label_size(cause->resident).text,
                    WORDS[cause->kind]);
    if (cause->is_compared && cause->grown)
        text_format(text, "; it grew by %s", label_size(cause->grown).text);
    else if (cause->is_compared)
        text_format(text, "; it did not grow");
    text_format(text, ".");
}

// Of the innermost managed frame, if that is a P/Invoke of the program's own.
static void add_native_calls(sentence_list *sentences, const struct heap *heap)
{
    VECTOR_EACH(thread, &heap->threads) {
        if (!thread->frames.count)
            continue;
        const struct frame *frame = thread->frames.items, *end = frame + thread->frames.count;
        while (frame < end && frame->kind != FRAME_MANAGED)
            frame++;
        if (frame == end || frame->method.wrapper != WRAPPER_NATIVE_CALL ||
            frame->method.is_framework)
            continue;
        text_buffer *text = add_sentence(sentences, "Thread %s is in the P/Invoke %s", thread->name,
                                         frame->method.full_name);
        while (frame < end && (frame->kind != FRAME_MANAGED || !method_is_users(&frame->method)))
            frame++;
        text_format(text, "%s%s.", frame < end ? ", called by " : "",
                    frame < end ? frame->method.full_name : "");
        return;
    }
}

static void add_unpaired_calls(sentence_list *sentences, const struct native_memory *native)
{
    size_t count = native->unpaired_calls.count;
    text_buffer *text =
        add_sentence(sentences, "%s may allocate it, in a class that calls nothing that frees: ",
                     count == 1 ? "This call" : "These calls");
    for (size_t i = 0; i < count && i < CALLS_NAMED; i++)
        text_format(text, "%s%s calls %s", i ? "; " : "", native->unpaired_calls.items[i].caller,
                    native->unpaired_calls.items[i].callee);
    if (count > CALLS_NAMED)
        text_format(text, "; and %s more", label_count(count - CALLS_NAMED).text);
    text_format(text, ".");
}

static void add_imports(sentence_list *sentences, const struct heap *heap)
{
    size_t count = heap->native.imports.count;
    if (!count)
        return;
    text_buffer *text = add_sentence(sentences, "The program has used the P/Invoke method%s ",
                                     count == 1 ? "" : "s");
    for (size_t i = 0; i < count && i < IMPORTS_NAMED; i++)
        text_format(text, "%s%s", i ? ", " : "", heap->native.imports.items[i]);
    if (count > IMPORTS_NAMED)
        text_format(text, " and %s more", label_count(count - IMPORTS_NAMED).text);
    text_format(text, ".");
}

static void add_unowned(sentence_list *sentences, const struct native_cause *cause)
{
    const struct native_size *size = &cause->commonest;
    uint64_t whole = cause->grown ? cause->grown : cause->resident;
    if (size->tally.resident >= whole / LEAST_SHARE && size->tally.count)
        add_sentence(sentences, "%s of %s is in %s of %s (%s bytes with malloc's header).",
                     label_size(size->tally.resident).text, cause->grown ? "that" : "it",
                     label_counted(size->tally.count, "block", "blocks").text,
                     label_size(size->size).text, label_count(size->size).text);
    if (cause->owner.count)
        add_sentence(
            sentences,
            "Dead objects of %s, which have no finalizer to run, point at %s of it by the "
            "field %s: either they never freed it, or it took the place of what they freed.",
            cause->owner.class_name, label_size(cause->owner.resident).text, cause->owner.field);
}

static void add_runtime(sentence_list *sentences, const struct heap *heap)
{
    const struct native_memory *native = &heap->native;
    add_sentence(
        sentences, "%s is in %s loaded from bytes, %s in metadata and %s in JIT code.",
        label_size(native_kind(native, USE_IMAGES).resident).text,
        label_counted(native_kind(native, USE_IMAGES).count, "assembly", "assemblies").text,
        label_size(native_kind(native, USE_POOLS).resident).text,
        label_size(native_kind(native, USE_CODE).resident).text);
}

static void add_engine(sentence_list *sentences, struct heap *heap,
                       const struct native_cause *cause)
{
    uint64_t total = residency_measure(heap)->total;
    add_sentence(sentences,
                 "That is %s of the %s in memory: scenes, assets and physics, with whatever native "
                 "plugins have allocated.",
                 label_share(cause->resident, total).text, label_size(total).text);
    if (!cause->is_compared) {
        add_sentence(sentences, "Its size alone is no sign of a leak; `diagnose --seconds 30` or "
                                "`--baseline` shows whether it grows.");
    } else if (cause->grown >= LEAST_NATIVE_GROWTH) {
        add_sentence(sentences,
                     "The managed heap changed by %s meanwhile. No assembly's fields account for "
                     "this growth, so it cannot be put down to a mod from here.",
                     label_size_change(cause->managed_growth).text);
        add_unowned(sentences, cause);
    }
}

static const char *advice_for(const struct native_cause *cause)
{
    static const char *const ADVICE[] = {
        [CAUSE_OWNER] =
            "If they are not all in use, dispose of each and remove it from its holder.",
        [CAUSE_UNOWNED] =
            "Look for a Marshal.AllocHGlobal or StringToHGlobal without its FreeHGlobal, and for a "
            "native function whose result is never freed.",
        [CAUSE_FREE] =
            "It is no leak. Setting MALLOC_ARENA_MAX=2, or a low MALLOC_MMAP_THRESHOLD_, "
            "or calling malloc_trim, makes malloc keep less.",
        [CAUSE_RUNTIME] = "Only unloading an app domain frees it: load or generate each assembly "
                          "once, and keep it.",
        [CAUSE_ENGINE] = "Loading a scene does this once. If it goes on, look in `diff` for a "
                         "class of UnityEngine that multiplies: textures, meshes and materials "
                         "stay until they are destroyed.",
        [CAUSE_OTHER] = "Look for an mmap without its munmap, a MemoryMappedFile that is not "
                        "disposed of, or a library with an allocator of its own.",
        [CAUSE_UNKNOWN] =
            "If it keeps growing, look at native libraries, at unmanaged allocations, "
            "and at the objects that wrap them.",
    };
    if (cause->kind == CAUSE_OWNER && cause->owner.state == OWNER_FINALIZABLE)
        return "It is freed only when their finalizers run: dispose of each one when it is done "
               "with, since the collector does not see native memory.";
    if (cause->kind == CAUSE_OWNER && cause->owner.count == 1)
        return "Check that what the native code keeps there is released.";
    return ADVICE[cause->kind];
}

void add_native_evidence(sentence_list *sentences, struct heap *heap,
                         const struct native_cause *cause, bool advises)
{
    const struct malloc_totals *totals = &heap->native.malloc;
    if (cause->kind == CAUSE_UNOWNED)
        add_unowned(sentences, cause);
    else if (cause->kind == CAUSE_RUNTIME)
        add_runtime(sentences, heap);
    else if (cause->kind == CAUSE_ENGINE)
        add_engine(sentences, heap, cause);
    else if (cause->kind == CAUSE_FREE)
        add_sentence(sentences, "It lies between %s of blocks that are in use, in %s.",
                     label_size(totals->used).text,
                     label_counted(totals->arenas, "arena", "arenas").text);
    else if (cause->kind == CAUSE_UNKNOWN && native_lack_in_words(heap))
        add_sentence(sentences, "That is because %s.", native_lack_in_words(heap));
    if (!advises || (cause->kind == CAUSE_ENGINE && !cause->is_compared))
        return;
    if (cause->kind == CAUSE_UNOWNED || cause->kind >= CAUSE_OTHER) {
        if (cause->kind != CAUSE_OTHER && heap->native.unpaired_calls.count)
            add_unpaired_calls(sentences, &heap->native);
        else
            add_imports(sentences, heap);
        add_native_calls(sentences, heap);
    }
    add_sentence(sentences, "%s", advice_for(cause));
}

void show_native_cause(const struct call *call, const struct native_cause *cause,
                       const char *indent)
{
    sentence_list sentences = {0};
    text_buffer all = {0};
    append_native_cause(new_sentence(&sentences), cause);
    add_native_evidence(&sentences, call->inspection->heap, cause, true);
    VECTOR_EACH(sentence, &sentences) {
        output_line(call->output, "%s%s", indent, text_string(sentence));
        text_format(&all, "%s%s", all.count ? " " : "", text_string(sentence));
    }
    emit_string(call->json, "text", text_string(&all));
    vector_free(&all);
    sentences_free(&sentences);
}

void show_engine_share(const struct call *call, struct heap *heap)
{
    if (!heap_has_engine(heap))
        return;
    const struct residency *residency = residency_measure(heap);
    emit_string(call->json, "engine", "Unity");
    output_line(call->output,
                "The Unity engine's own memory is in the native %s, %s of the process, which the "
                "managed heap does not explain. Its size alone is no sign of a leak.",
                label_size(residency_native(residency)).text,
                label_share(residency_native(residency), residency->total).text);
}
