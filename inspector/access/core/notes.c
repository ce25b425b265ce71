#include "inspector/access/arch/kernel.h"
#include "inspector/access/backend.h"
#include "inspector/access/core/format.h"
#include "support/sort.h"

#include <elf.h>
#include <limits.h>
#include <signal.h>
#include <sys/procfs.h>

// gcore records why gdb stopped the process, which is not a death.
static bool dumps_core(int signal)
{
    static const int signals[] = {SIGQUIT, SIGILL,  SIGTRAP, SIGABRT, SIGBUS,
                                  SIGFPE,  SIGSEGV, SIGXCPU, SIGXFSZ, SIGSYS};
    for (size_t i = 0; i < COUNT_OF(signals); i++)
        if (signals[i] == signal)
            return true;
    return false;
}

static uint64_t nanoseconds_of(struct timeval time)
{
    return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_usec * 1000;
}

// What comes before the registers is the same on every 64-bit processor.
static bool parse_thread(struct core_layout *layout, struct bytes contents)
{
    const struct register_set *general = &kernel_abi(&layout->arch)->sets[0];
    struct elf_prstatus status;
    size_t header_size = offsetof(struct elf_prstatus, pr_reg);
    if (contents.size < header_size + general->size || layout->threads.count == MAX_CORE_THREADS)
        return false;
    memcpy(&status, contents.data, header_size);
    struct target_thread thread = {.tid = status.pr_pid, .inner_tid = status.pr_pid};
    general->read(&thread, contents.data + header_size);
    thread.processor_ns = nanoseconds_of(status.pr_utime) + nanoseconds_of(status.pr_stime);
    // Every thread's note has the signal, and the one that took it comes first.
    if (!layout->threads.count && dumps_core(status.pr_cursig))
        thread.fatal_signal = status.pr_cursig;
    vector_push(&layout->threads, thread);
    return true;
}

// A thread's other register sets follow the note of its general ones.
static bool parse_register_set(struct core_layout *layout, const struct register_set *set,
                               struct bytes contents)
{
    if (!layout->threads.count || contents.size < set->size)
        return false;
    set->read(&layout->threads.items[layout->threads.count - 1], contents.data);
    return true;
}

static bool parse_process(struct core_layout *layout, struct bytes contents)
{
    struct elf_prpsinfo process;
    if (contents.size < sizeof process)
        return false;
    memcpy(&process, contents.data, sizeof process);
    layout->pid = process.pr_pid;
    return true;
}

// A count and a page size; a start, an end and a page number for each file; then their names.
static bool parse_files(struct core_layout *layout, struct bytes contents, struct arena *arena)
{
    enum {
        HEADER_SIZE = 16,
        ENTRY_SIZE = 24
    };
    if (contents.size < HEADER_SIZE || layout->files.count)
        return false;
    uint64_t count = load_u64(contents.data), page_size = load_u64(contents.data + 8);
    if (count > min_u64((contents.size - HEADER_SIZE) / ENTRY_SIZE, MAX_CORE_SEGMENTS))
        return false;
    struct bytes names = bytes_slice(contents, HEADER_SIZE + count * ENTRY_SIZE, UINT64_MAX);
    for (size_t i = 0; i < count; i++) {
        const uint8_t *entry = contents.data + HEADER_SIZE + i * ENTRY_SIZE;
        const char *name = (const char *)names.data;
        size_t length = strnlen(name, names.size);
        struct target_mapping file = {.range = {load_u64(entry), load_u64(entry + 8)}};
        if (length == names.size || length > 2 * PATH_MAX || !range_size(file.range) ||
            __builtin_mul_overflow(load_u64(entry + 16), page_size, &file.file_offset))
            return false;
        file.path = arena_format(arena, "%.*s", (int)length_without_deleted_mark(name), name);
        vector_push(&layout->files, file);
        names = bytes_slice(names, length + 1, UINT64_MAX);
    }
    return true;
}

static bool parse_note(struct core_layout *layout, const struct note *note, struct arena *arena)
{
    if (note_is(note, "CORE", NT_PRSTATUS))
        return parse_thread(layout, note->contents);
    const struct kernel_abi *abi = kernel_abi(&layout->arch);
    for (const struct register_set *set = abi->sets + 1; set < abi->sets + abi->set_count; set++)
        if (note_is(note, set->owner, set->type))
            return parse_register_set(layout, set, note->contents);
    if (note_is(note, "CORE", NT_PRPSINFO))
        return parse_process(layout, note->contents);
    if (note_is(note, "CORE", NT_FILE))
        return parse_files(layout, note->contents, arena);
    if (note_is(note, "CORE", NT_AUXV)) {
        layout->entry_point = auxiliary_value(note->contents, AT_ENTRY);
        layout->program_headers = auxiliary_value(note->contents, AT_PHDR);
        layout->program_name = auxiliary_value(note->contents, AT_EXECFN);
        layout->vdso = auxiliary_value(note->contents, AT_SYSINFO_EHDR);
        kernel_adjust_arch(&layout->arch, note->contents);
    }
    return true;
}

void core_sort_files(struct core_layout *layout)
{
    vector_sort(&layout->files, compare_leading_address);
    size_t kept = 0;
    VECTOR_EACH(file, &layout->files) {
        if (kept && file->range.start < layout->files.items[kept - 1].range.end)
            layout->is_malformed = true;
        else
            layout->files.items[kept++] = *file;
    }
    layout->files.count = kept;
}

// gcore writes no times. The kernel gives the main thread those of the whole process.
static void judge_processor_times(struct core_layout *layout)
{
    bool has_times = false;
    VECTOR_EACH(thread, &layout->threads)
        has_times |= thread->processor_ns > 0;
    VECTOR_EACH(thread, &layout->threads)
        thread->has_processor_time = has_times && thread->tid != layout->pid;
}

void core_parse_notes(struct core_layout *layout, struct arena *arena)
{
    VECTOR_EACH(notes, &layout->notes) {
        struct bytes rest = *notes;
        // Zeros would read as a run of empty notes.
        layout->is_malformed |= rest.size >= sizeof(uint64_t) && !load_u64(rest.data);
        for (struct note note; note_next(&rest, &note);)
            layout->is_malformed |= !parse_note(layout, &note, arena);
        layout->is_malformed |= rest.size >= sizeof(Elf64_Nhdr);
    }
    vector_sort(&layout->threads, compare_thread_ids);
    judge_processor_times(layout);
    core_sort_files(layout);
}
