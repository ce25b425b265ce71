// The files that supply what a core leaves out: code, read-only data and assemblies.
#include "inspector/access/core/core.h"
#include "inspector/access/errors.h"
#include "inspector/access/identity.h"
#include "symbols/file.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

void core_files_init(struct core *core)
{
    core->backing_files = memory_new(core->layout.files.count, sizeof *core->backing_files);
    VECTOR_EACH(mapping, &core->layout.files) {
        struct backing_file *file = &core->backing_files[name_set_add(&core->paths, mapping->path)];
        file->fd = -1;
        if (!file->first && !mapping->file_offset && !mapping->is_writable)
            file->first = mapping;
    }
}

void core_files_deinit(struct core *core)
{
    for (size_t i = 0; i < core->paths.count; i++)
        if (core->backing_files[i].fd >= 0)
            close(core->backing_files[i].fd);
    VECTOR_EACH(offered, &core->offered_files)
        close(offered->file.fd);
    vector_free(&core->offered_files);
    free(core->backing_files);
    name_set_free(&core->paths);
    pthread_mutex_destroy(&core->files_lock);
}

static struct backing_file *file_named(struct core *core, const char *path)
{
    // Probes as name_set_add does, without adding.
    const uint64_t *number;
    for (uint64_t hash = hash_text(path); (number = map_find(&core->paths.by_hash, hash)); hash++)
        if (strcmp(core->paths.names[*number - 1], path) == 0)
            return &core->backing_files[*number - 1];
    return NULL;
}

static struct bytes first_page_of(struct core *core, const char *path)
{
    const struct backing_file *file = file_named(core, path);
    if (!file || !file->first)
        return (struct bytes){0};
    return bytes_slice(core_bytes_at(core, file->first->range.start), 0, PAGE_BYTES);
}

bool core_can_verify_file(struct core *core, const char *path)
{
    const struct backing_file *file = file_named(core, path);
    return !file || !file->first || first_page_of(core, path).size;
}

static int open_checked(struct core *core, const char *mapped_path, const char *root,
                        const char *path, struct error *error)
{
    char *shown = memory_format("%s%s", root ? root : "", path);
    int fd = file_open_regular(root, path);
    if (fd < 0 && errno == ENOENT) {
        char *unescaped = memory_format("%s", path);
        unescape_newlines(unescaped);
        fd = file_open_regular(root, unescaped);
        free(unescaped);
    }
    if (fd < 0) {
        error_set(error, "cannot open %s, which the core needs: %s", shown, strerror(errno));
    } else if (!identity_matches(first_page_of(core, mapped_path), fd, shown, error)) {
        close(fd);
        fd = -1;
    }
    free(shown);
    return fd;
}

int core_open_mapped_file(struct target *target, const struct target_mapping *mapping,
                          struct error *error)
{
    struct core *core = core_of(target);
    const char *path = mapping->path;
    bool is_program = target->program && strcmp(path, target->program) == 0;
    int fd = is_program && core->executable
                 ? open_checked(core, path, NULL, core->executable, error)
                 : open_checked(core, path, target->root, path, error);
    // A sysroot may hold only what differs. Our own file will do if it is provably the same.
    if (fd < 0 && target->root && !(is_program && core->executable) &&
        first_page_of(core, path).size)
        fd = open_checked(core, path, NULL, path, NULL);
    if (fd < 0)
        error_refine(error, is_program ? ERROR_CORE_PROGRAM_MISSING : ERROR_CORE_LIBRARY_MISSING);
    return fd;
}

void core_distrust_file(struct target *target, const char *path)
{
    struct core *core = core_of(target);
    struct backing_file *file = file_named(core, path);
    pthread_mutex_lock(&core->files_lock);
    if (file)
        file->is_distrusted = true;
    pthread_mutex_unlock(&core->files_lock);
}

// NULL if the file cannot serve.
static const struct backing_file *open_once(struct core *core, const struct target_mapping *mapping)
{
    struct backing_file *file = file_named(core, mapping->path);
    pthread_mutex_lock(&core->files_lock);
    if (!file->was_tried) {
        struct stat status;
        file->was_tried = true;
        file->fd = core_open_mapped_file(&core->target, mapping, NULL);
        if (file->fd >= 0 && fstat(file->fd, &status) == 0)
            file->size = (uint64_t)status.st_size;
    }
    bool can_serve = file->fd >= 0 && !file->is_distrusted;
    pthread_mutex_unlock(&core->files_lock);
    return can_serve ? file : NULL;
}

// Its `fd` is -1 if no file was offered for the segment.
static struct backing_file offered_for(struct core *core, const struct core_segment *segment)
{
    struct backing_file file = {.fd = -1};
    pthread_mutex_lock(&core->files_lock);
    VECTOR_EACH(offered, &core->offered_files)
        if (offered->segment == segment)
            file = offered->file;
    pthread_mutex_unlock(&core->files_lock);
    return file;
}

void core_offer_file(struct target *target, address_t address, const char *path)
{
    struct core *core = core_of(target);
    const struct core_segment *segment = core_segment_at(core, address);
    if (!core->has_recovered_files || !segment || segment->is_writable ||
        mapping_at(&core->layout.files, address) || offered_for(core, segment).fd >= 0)
        return;
    int fd = file_open_regular(target->root, path);
    if (fd < 0 && target->root)
        fd = file_open_regular(NULL, path);
    if (fd < 0)
        return;
    struct backing_file file = {.fd = fd, .size = (uint64_t)lseek(fd, 0, SEEK_END)};
    pthread_mutex_lock(&core->files_lock);
    vector_push(&core->offered_files, (struct offered_file){segment, file});
    pthread_mutex_unlock(&core->files_lock);
}

static size_t read_mapped(const struct core *core, const struct target_mapping *mapping,
                          const struct backing_file *file, address_t address, void *buffer,
                          size_t size)
{
    uint64_t offset;
    if (__builtin_add_overflow(mapping->file_offset, address - mapping->range.start, &offset))
        return 0;
    size = min_u64(size, mapping->range.end - address);
    if (offset < file->size)
        return file_read(file->fd, offset, buffer, size);
    // The rest of a file's last page reads as zeros.
    size = min_u64(size, range_size((struct range){
                             offset, align_up(file->size, core->target.arch.page_size)}));
    memset(buffer, 0, size);
    return size;
}

size_t core_read_from_file(struct core *core, address_t address, void *buffer, size_t size)
{
    const struct target_mapping *mapping = mapping_at(&core->layout.files, address);
    if (mapping) {
        const struct backing_file *file = open_once(core, mapping);
        return file ? read_mapped(core, mapping, file, address, buffer, size) : 0;
    }
    const struct core_segment *segment = core_segment_at(core, address);
    struct backing_file offered = offered_for(core, segment);
    return offered.fd < 0 ? 0
                          : read_mapped(core, &(struct target_mapping){.range = segment->range},
                                        &offered, address, buffer, size);
}
