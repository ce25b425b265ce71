// Opening a core.
#include "inspector/access/core/core.h"

#include "inspector/access/arch/kernel.h"
#include "inspector/access/core/expand.h"
#include "inspector/access/errors.h"
#include "support/allowance.h"
#include "support/pages.h"
#include "support/sort.h"
#include "symbols/file.h"

#include <elf.h>
#include <errno.h>
#include <sys/mman.h>
#include <sys/procfs.h>
#include <sys/stat.h>
#include <unistd.h>

static void core_close(struct target *target)
{
    struct core *core = core_of(target);
    core_files_deinit(core);
    core_layout_free(&core->layout);
    free(core->checksums.states);
    if (core->file.size) {
        pages_remove_view(core->file.data);
        munmap((void *)core->file.data, core->file.size);
    }
    memory_forget_file(core->fd);
    if (core->fd >= 0)
        close(core->fd);
}

static const target_mapping_list *core_mappings(struct target *target)
{
    return &target->mappings;
}

static const uint8_t *core_note(const struct target *target, const char *owner, uint32_t type,
                                size_t *size)
{
    VECTOR_EACH(notes, &((const struct core *)target)->layout.notes) {
        struct bytes rest = *notes;
        for (struct note note; note_next(&rest, &note);) {
            if (note_is(&note, owner, type)) {
                *size = note.contents.size;
                return note.contents.data;
            }
        }
    }
    return NULL;
}

static const struct target_operations operations = {
    .close = core_close,
    .mappings = core_mappings,
    .open_mapped_file = core_open_mapped_file,
    .read = core_read,
    .read_touched = core_read_touched,
    .resident_bytes = core_resident_bytes,
    .total_resident_bytes = core_total_resident_bytes,
    .file_resident_bytes = core_file_resident_bytes,
    .offer_file = core_offer_file,
    .distrust_file = core_distrust_file,
    .view = core_view,
    .release_view = core_release_view,
    .note = core_note,
    .use_checksums = core_use_checksums,
    .check_all = core_check_all,
};

static bool map_file(struct core *core, const char *path, struct error *error)
{
    int fd = file_open_regular(NULL, path);
    if (fd < 0 && errno == ESPIPE) {
        return error_raise(error, ERROR_CORE_IS_STREAM,
                           "%s is not a core file but a pipe or a device", path);
    }
    if (fd < 0) {
        return error_raise(error, ERROR_CANNOT_OPEN_CORE, "cannot open the core %s: %s", path,
                           strerror(errno));
    }
    struct stat status;
    if (fstat(fd, &status) == 0)
        core->target.file_time = status.st_mtim;
    core->fd = expand_if_compressed(fd, path, error);
    if (core->fd < 0)
        return false;
    if (fstat(core->fd, &status) != 0 || !status.st_size)
        return core_check_header(core->file, path, error);
    void *bytes = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_SHARED, core->fd, 0);
    if (bytes == MAP_FAILED) {
        return error_raise(error, ERROR_CANNOT_MAP_CORE, "cannot map the core %s: %s", path,
                           strerror(errno));
    }
    core->file = (struct bytes){bytes, (size_t)status.st_size};
    pages_add_view(bytes, core->file.size);
    return true;
}

// gcore writes no segment for a mapping that it leaves out, so both lists are needed.
static void list_mappings(struct core *core)
{
    target_mapping_list *mappings = &core->target.mappings;
    target_mapping_list *files = &core->layout.files;
    VECTOR_EACH(file, files) {
        const struct core_segment *segment = core_segment_at(core, file->range.start);
        file->is_writable = segment && segment->is_writable;
        file->is_executable = segment && segment->is_executable;
        vector_push(mappings, *file);
    }
    VECTOR_EACH(segment, &core->layout.segments) {
        size_t before = vector_count_starting_by(files, segment->range.end - 1);
        if (!before || files->items[before - 1].range.end <= segment->range.start)
            vector_push(mappings, (struct target_mapping){.range = segment->range,
                                                          .is_writable = segment->is_writable,
                                                          .is_executable = segment->is_executable});
    }
    vector_sort(mappings, compare_leading_address);
}

static const struct target_mapping *program_mapping(const struct core *core)
{
    const target_mapping_list *files = &core->layout.files;
    const struct target_mapping *mapping = mapping_at(files, core->layout.entry_point);
    return mapping || !files->count ? mapping : &files->items[0];
}

static const char *describe_damage(struct core *core)
{
    struct target *target = &core->target;
    if (core->layout.expected_size > core->file.size)
        return arena_format(&target->arena,
                            "the core is truncated: it has %zu of %" PRIu64 " bytes",
                            core->file.size, core->layout.expected_size);
    if (core->layout.is_malformed)
        return "the core is damaged: some of its headers or notes make no sense";
    if (!target->program && core->layout.program_headers)
        return "the core lists no mapped files, and has no ELF headers (bit 4 of coredump_filter) "
               "to find them by";
    if (target->program && !core_can_verify_file(core, target->program))
        return "the core has no ELF headers (bit 4 of coredump_filter), so the program and "
               "libraries on disk are unverified";
    return NULL;
}

static bool check_notes(const struct core *core, const char *path, struct error *error)
{
    if (!core->layout.has_lost_notes || core->layout.files.count)
        return true;
    return error_raise(error, ERROR_CORE_NOTES_LOST,
                       "%s is truncated: it has %zu of %" PRIu64 " bytes, and has lost the notes "
                       "that say what was mapped where",
                       path, core->file.size, core->layout.expected_size);
}

static bool check_sysroot(const char *path, struct error *error)
{
    struct stat status;
    if (!path || (stat(path, &status) == 0 && S_ISDIR(status.st_mode)))
        return true;
    return error_raise(error, ERROR_BAD_SYSROOT, "the sysroot %s is not a directory", path);
}

static bool check_executable(struct core *core, struct error *error)
{
    const struct target_mapping *program = program_mapping(core);
    if (!core->executable || !program)
        return true;
    int fd = core_open_mapped_file(&core->target, program, error);
    if (fd < 0)
        return error_refine(error, ERROR_WRONG_EXECUTABLE);
    close(fd);
    return true;
}

static bool load(struct core *core, const char *path, struct error *error)
{
    struct target *target = &core->target;
    if (!check_sysroot(target->root, error) || !map_file(core, path, error) ||
        !core_parse_headers(core->file, path, &core->layout, error))
        return false;
    core_parse_notes(&core->layout, &target->arena);
    target->arch = core->layout.arch;
    if (!core->layout.files.count)
        core_recover_files(core);
    list_mappings(core);
    core_files_init(core);
    const struct target_mapping *program = program_mapping(core);
    target->program = program ? program->path : NULL;
    target->pid = core->layout.pid;
    target->vdso = core->layout.vdso;
    target->threads = core->layout.threads;
    core->layout.threads = (target_thread_list){0};
    VECTOR_EACH(thread, &target->threads)
        kernel_judge_system_call(target, thread);
    target->damage = describe_damage(core);
    return check_notes(core, path, error) && check_executable(core, error);
}

static void read_command_line(struct target *target)
{
    size_t size;
    const uint8_t *note = core_note(target, "CORE", NT_PRPSINFO, &size);
    if (note && size >= sizeof(struct elf_prpsinfo))
        target->command_line = core_complete_command_line(
            core_of(target),
            arena_format(&target->arena, "%.*s", ELF_PRARGSZ,
                         (const char *)note + offsetof(struct elf_prpsinfo, pr_psargs)));
}

struct target *target_open_core(const char *path, const struct target_options *options,
                                struct error *error)
{
    struct core *core = memory_new(1, sizeof *core);
    *core = (struct core){
        .target.operations = &operations, .fd = -1, .files_lock = PTHREAD_MUTEX_INITIALIZER};
    if (options && options->sysroot)
        core->target.root = arena_format(&core->target.arena, "%s", options->sysroot);
    if (options && options->executable)
        core->executable = arena_format(&core->target.arena, "%s", options->executable);
    if (load(core, path, error)) {
        read_command_line(&core->target);
        return &core->target;
    }
    target_close(&core->target);
    return NULL;
}
