#include "inspector/analysis/capture/outside.h"

#include "inspector/access/process/children.h"
#include "inspector/model/decoder.h"

enum {
    // A function that can be cancelled makes its call a few frames further in.
    LIBRARY_FRAMES = 4
};

enum blocked_call blocked_call_of(const struct heap_thread *thread)
{
    static const struct {
        const char *name;
        enum blocked_call call;
    } FUNCTIONS[] = {
        {"read", CALL_READ},        {"readv", CALL_READ},      {"recv", CALL_READ},
        {"recvfrom", CALL_READ},    {"recvmsg", CALL_READ},    {"write", CALL_WRITE},
        {"writev", CALL_WRITE},     {"send", CALL_WRITE},      {"sendto", CALL_WRITE},
        {"sendmsg", CALL_WRITE},    {"accept", CALL_ACCEPT},   {"accept4", CALL_ACCEPT},
        {"connect", CALL_CONNECT},  {"flock", CALL_LOCK_FILE}, {"fcntl", CALL_LOCK_FILE},
        {"fcntl64", CALL_LOCK_FILE}};
    for (size_t i = 0; thread->wait.is_asleep && i < min_u64(thread->frames.count, LIBRARY_FRAMES);
         i++) {
        const struct frame *frame = &thread->frames.items[i];
        if (frame->kind != FRAME_NATIVE || thread->wait.limit)
            break;
        // "write", "__write", "__libc_write" or "__GI___libc_write"
        const char *last = *frame->name == '_' ? strrchr(frame->name, '_') + 1 : frame->name;
        for (size_t k = 0; k < COUNT_OF(FUNCTIONS); k++)
            if (strcmp(last, FUNCTIONS[k].name) == 0)
                return FUNCTIONS[k].call;
    }
    return CALL_OTHER;
}

static enum child_state state_of(const struct descendant *found)
{
    if (found->status.state == 'T')
        return CHILD_STOPPED;
    if (found->is_writing || found->is_reading)
        return found->is_writing ? CHILD_WRITES : CHILD_READS;
    return found->status.state == 'R' ? CHILD_RUNS : CHILD_SLEEPS;
}

void outside_read(struct heap *heap)
{
    struct target *target = heap->decoder->target;
    VECTOR_EACH(thread, &heap->threads) {
        if (!blocked_call_of(thread))
            continue;
        struct descriptor_link link = descriptor_link_read(thread->tid, (int)thread->wait.argument);
        if (*link.text)
            thread->wait.channel = text_name(&heap->arena, link.text, strlen(link.text), 1);
    }
    descendant_list descendants = descendants_list(target_pid(target), target_threads(target));
    VECTOR_EACH(found, &descendants)
        vector_push(&heap->execution.children,
                    (struct child_process){
                        found->pid, found->child,
                        text_name(&heap->arena, found->status.name, strlen(found->status.name), 1),
                        state_of(found), found->descriptor, found->parent_descriptor});
    heap->execution.has_children = true;
    vector_free(&descendants);
}
