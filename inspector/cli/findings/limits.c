#include "inspector/analysis/findings/limit_findings.h"
#include "inspector/cli/findings/wording.h"
#include "inspector/cli/render/descriptors.h"
#include "inspector/cli/render/source.h"
#include "inspector/cli/threads/words.h"

// "Shop.Api.Save failed with System.IO.IOException in System.IO.FileStream..ctor"
static void append_failure(text_buffer *text, const struct shortage *failure, const char *message)
{
    append_method_name(text, failure->method ? failure->method : "A call");
    append_line(text, &failure->source);
    text_format(text, " failed with %s", failure->class_name);
    if (message)
        text_format(text, " (\"%s\")", message);
    if (failure->callee)
        text_format(text, " in %s", failure->callee);
    if (failure->count > 1)
        text_format(text, ", and the heap has %s such exceptions",
                    label_count(failure->count).text);
    text_format(text, ".");
}

static void add_growth(struct worded_finding *words, int64_t growth)
{
    if (growth > 0)
        add_sentence(&words->details, "There are %s more than at the first look.",
                     label_count(growth).text);
}

static void append_memory_limit(text_buffer *text, const struct heap *heap, enum memory_limit which,
                                struct quota quota)
{
    static const char *const WORDS[MEMORY_LIMIT_COUNT][2] = {
        [LIMIT_HEAP] = {"Live objects and the nursery take", "the heap's limit (max-heap-size)"},
        [LIMIT_GROUP] = {"The control group uses", "its memory limit (memory.max)"},
        [LIMIT_ADDRESS_SPACE] = {"The process has mapped", "its address-space limit (ulimit -v)"},
        [LIMIT_DATA] = {"The process's data takes", "its limit (ulimit -d)"},
        [LIMIT_MAPPINGS] = {"The process has", "its limit of mappings (vm.max_map_count)"},
    };
    struct label (*label)(uint64_t) = which == LIMIT_MAPPINGS ? label_count : label_size;
    const char *user =
        which == LIMIT_HEAP && (heap->lacks & PART_NURSERY) ? "Live objects take" : WORDS[which][0];
    text_format(text, "%s %s%s, and %s is %s.", user, label(quota.used).text,
                which == LIMIT_MAPPINGS ? " mappings" : "", WORDS[which][1],
                label(quota.limit).text);
}

static void add_memory_limits(struct worded_finding *words, const struct heap *heap,
                              const struct memory_shortage *found)
{
    size_t before = words->details.count;
    for (enum memory_limit which = 0; which < MEMORY_LIMIT_COUNT; which++) {
        struct quota quota = found->quotas[which];
        if (which == LIMIT_MAPPINGS ? quota_is_near(quota)
                                    : quota.limit && (which || found->kind == SHORT_OF_MEMORY))
            append_memory_limit(new_sentence(&words->details), heap, which, quota);
    }
    if (words->details.count > before)
        return;
    add_sentence(&words->details, "%s",
                 heap->lacks & PART_DESCRIPTORS
                     ? "The limits of the process are not in this file."
                     : "No limit on memory is set, so one request was too large, or the machine "
                       "had no more.");
}

static const char *memory_advice(const struct memory_shortage *found)
{
    if (found->is_near && found->fullest == LIMIT_MAPPINGS)
        return "Each thread, memory-mapped view and loaded assembly takes mappings: dispose or "
               "end them, or raise the limit.";
    if (found->failure.count && found->kind == SHORT_OF_NATIVE_MEMORY)
        return "That was a request for native memory: check its size, and free what was "
               "allocated before.";
    if (found->failure.was_growing_a_buffer && !found->largest)
        return "A buffer that grows needs its old and its new array at once: stream the data in "
               "pieces, or raise the limit.";
    if (found->failure.count && !found->is_near && !found->largest)
        return "The memory is free again, or the request was too large: work on less at a time, "
               "or raise the limit.";
    return found->fullest == LIMIT_GROUP
               ? "At that limit the kernel kills a process: keep less, or raise the limit."
               : "At the limit allocations fail: keep less, or raise the limit.";
}

void write_memory_shortage(struct worded_finding *words, const struct inspection *inspection,
                           const void *subject)
{
    const struct memory_shortage *found = subject;
    if (found->failure.count)
        append_failure(&words->headline, &found->failure, NULL);
    if (words->is_note) {
        add_sentence(&words->details, "Code threw it, not an allocator, so memory need not be "
                                      "short: System.Drawing does so for a bad image.");
        text_format(&words->next, "exceptions");
        return;
    }
    if (found->failure.count) {
        add_memory_limits(words, inspection->heap, found);
    } else {
        text_format(&words->headline, "It is nearly out of memory. ");
        append_memory_limit(&words->headline, inspection->heap, found->fullest,
                            found->quotas[found->fullest]);
    }
    if (found->largest) {
        text_buffer *text = add_sentence(&words->details, "%s of the heap is held by ",
                                         label_size(found->largest->retained).text);
        append_holder(text, inspection->graph, &found->largest->blame);
        text_format(text, ".");
    }
    add_sentence(&words->details, "%s", memory_advice(found));
    text_format(&words->next, "%s",
                found->largest         ? "retained"
                : found->failure.count ? "exceptions"
                                       : "summary");
}

static const char *descriptor_advice(const struct descriptor_group *group)
{
    if (!group->keeper.class_name)
        return "Native code or a MemoryMappedFile opened them, or the process inherited them: "
               "find who opens these, and close each one.";
    if (!group->keeper.is_reachable)
        return "They stay open until a collection finalizes them, and running out of descriptors "
               "starts no collection: open each in a `using`.";
    if (group->state && strcmp(group->state, "CLOSE_WAIT") == 0)
        return "CLOSE_WAIT means that the other end has closed, and this process has not: dispose "
               "each connection when a read returns 0, and each response once it is read.";
    return "Dispose each one when it is done with; if all are in use, raise the limit.";
}

static void add_group_details(struct worded_finding *words, const struct descriptor_group *group)
{
    const struct keeper *keeper = &group->keeper;
    if (keeper->holder) {
        text_buffer *text =
            add_sentence(&words->details, "Each belongs to a %s", keeper->class_name);
        if (keeper->wrapper)
            text_format(text, " of a %s", keeper->wrapper);
        text_format(text, "%s%s.", keeper->field ? ", in the field " : "",
                    keeper->field ? keeper->field : "");
    }
    // A path or an address is the program's data, as a string is.
    if (group->common && words->may_quote && group->count > 1)
        add_sentence(&words->details, "%s of them are %s %s.",
                     group->alike == group->count ? "All" : label_count(group->alike).text,
                     likeness_in_words(group->likeness), group->common);
}

static void append_descriptor_quota(text_buffer *text, const struct descriptor_shortage *found)
{
    text_format(text, "%s %s are open now, and the limit is %s (%s).",
                label_count(found->quota.used).text,
                found->is_of_inotify ? "inotify instances" : "descriptors",
                label_count(found->quota.limit).text,
                found->is_of_inotify ? "fs.inotify.max_user_instances, for all of the user's "
                                       "processes"
                                     : "ulimit -n");
}

void write_descriptor_shortage(struct worded_finding *words, const struct inspection *inspection,
                               const void *subject)
{
    (void)inspection;
    const struct descriptor_shortage *found = subject;
    const char *message = found->is_of_inotify ? NULL : "Too many open files";
    bool is_out = found->failure.count || found->quota.used >= found->quota.limit;
    if (found->group.count) {
        text_format(&words->headline, "The process %s ",
                    !found->is_near ? "has"
                    : is_out        ? "is out of descriptors, with"
                                    : "is nearly out of descriptors, with");
        append_descriptor_group(&words->headline, &found->group);
        text_format(&words->headline, ".");
    } else {
        append_failure(&words->headline, &found->failure, message);
    }
    if (found->quota.limit)
        append_descriptor_quota(new_sentence(&words->details), found);
    add_growth(words, found->growth);
    text_format(&words->next, found->group.count ? "descriptors" : "exceptions");
    if (!found->group.count) {
        add_sentence(&words->details, "What had them open has been closed or finalized since: "
                                      "dispose each stream and socket, and open fewer at a time.");
        return;
    }
    add_group_details(words, &found->group);
    if (found->next.count) {
        text_buffer *text = add_sentence(&words->details, "It also has ");
        append_descriptor_group(text, &found->next);
        text_format(text, ".");
    }
    if (found->failure.count)
        append_failure(new_sentence(&words->details), &found->failure, message);
    if (!words->is_note)
        add_sentence(&words->details, "%s", descriptor_advice(&found->group));
}

void write_thread_group(struct worded_finding *words, const struct inspection *inspection,
                        const void *subject)
{
    const struct thread_group *group = subject;
    const struct heap *heap = inspection->heap;
    text_format(&words->headline, "%s of the %s threads, such as ", label_count(group->count).text,
                label_count(heap->threads.count).text);
    append_thread(&words->headline, heap, group->example);
    if (group->place) {
        text_format(&words->headline, ", are %sin ",
                    group->is_pool ? "a pool that waits for work " : "");
        append_frame(&words->headline, group->place);
    } else {
        text_format(&words->headline, ", have one stack, with none of the program's methods");
    }
    text_format(&words->headline, ".");
    add_growth(words, group->growth);
    if (group->failure.count)
        append_failure(add_sentence(&words->details, "No more could be started: "), &group->failure,
                       NULL);
    if (group->quota.limit && group->is_groups_quota)
        add_sentence(&words->details, "The control group has %s, and its limit is %s (pids.max).",
                     label_counted(group->quota.used, "task", "tasks").text,
                     label_count(group->quota.limit).text);
    else if (group->quota.limit)
        add_sentence(&words->details,
                     "The limit is %s (ulimit -u), for all of the user's processes together.",
                     label_count(group->quota.limit).text);
    if (!words->is_note)
        add_sentence(&words->details, "%s",
                     group->is_pool ? "Make the pool smaller, or raise the limit."
                                    : "Each has a stack, and stays until its method returns: end "
                                      "each when its job is done, or use a timer or a task.");
    vector_push(&words->threads, group->example);
    if (group->place)
        words_suggest(words, "threads", group->place->name);
    else
        words_suggest_thread(words, group->example);
}

void write_assembly_group(struct worded_finding *words, const struct inspection *inspection,
                          const void *subject)
{
    (void)inspection;
    const struct assembly_group *group = subject;
    const struct assembly *example = group->example;
    const char *origin = example->path         ? "from files"
                         : example->is_dynamic ? "with Reflection.Emit"
                                               : "from bytes";
    if (group->is_generated)
        text_format(&words->headline, "%s generated assemblies, such as %s, have been loaded %s",
                    label_count(group->count).text, example->name, origin);
    else
        text_format(&words->headline, "The assembly %s has been %s %s times %s", example->name,
                    example->is_dynamic ? "made" : "loaded", label_count(group->count).text,
                    origin);
    text_format(&words->headline, ", in app domain %s.", group->domain->name);
    add_growth(words, group->growth);
    add_sentence(&words->details,
                 "Mono unloads an assembly only with its app domain, so each keeps its native "
                 "memory.");
    if (!words->is_note)
        add_sentence(&words->details, "%s, or use an app domain that is then unloaded.",
                     group->is_generated || example->is_dynamic
                         ? "Keep and reuse what generates them, such as an XmlSerializer or a "
                           "compiled script"
                         : "Load it once and keep the Assembly");
    text_format(&words->next, "assemblies");
}
