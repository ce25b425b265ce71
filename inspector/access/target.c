#include "inspector/access/backend.h"

#include <time.h>

#include "support/parallel.h"
#include "support/sort.h"
#include "support/text.h"

#include <stdatomic.h>

size_t length_without_deleted_mark(const char *path)
{
    static const char mark[] = " (deleted)";
    size_t length = strlen(path);
    bool is_marked = length > strlen(mark) && strcmp(path + length - strlen(mark), mark) == 0;
    return is_marked ? length - strlen(mark) : length;
}

void unescape_newlines(char *path)
{
    static const char escape[] = "\\012";
    for (char *at = path; (at = strstr(at, escape));) {
        const char *rest = at + strlen(escape);
        *at++ = '\n';
        memmove(at, rest, strlen(rest) + 1);
    }
}

const struct target_mapping *mapping_at(const target_mapping_list *mappings, address_t address)
{
    size_t count = vector_count_starting_by(mappings, address);
    const struct target_mapping *mapping = count ? &mappings->items[count - 1] : NULL;
    return mapping && range_contains(mapping->range, address) ? mapping : NULL;
}

bool mapping_is_of_file(const struct target_mapping *mapping)
{
    static const char *const MADE_UP[] = {"/dev/zero", "/SYSV", "/memfd:", "/anon_hugepage"};
    if (!mapping->path || mapping->path[0] != '/')
        return false;
    for (size_t i = 0; i < COUNT_OF(MADE_UP); i++)
        if (text_starts_with(mapping->path, MADE_UP[i]))
            return false;
    return true;
}

int compare_thread_ids(const void *a, const void *b)
{
    pid_t left = ((const struct target_thread *)a)->tid;
    pid_t right = ((const struct target_thread *)b)->tid;
    return (left > right) - (left < right);
}

void target_close(struct target *target)
{
    if (!target)
        return;
    target_resume(target);
    target->operations->close(target);
    vector_free(&target->threads);
    vector_free(&target->mappings);
    arena_free(&target->arena);
    free(target);
}

bool target_is_live(const struct target *target)
{
    return target->operations->pause;
}

const struct arch *target_arch(const struct target *target)
{
    return &target->arch;
}

pid_t target_pid(const struct target *target)
{
    return target->pid;
}

const char *target_program(const struct target *target)
{
    return target->program;
}

const char *target_command_line(const struct target *target)
{
    return target->command_line;
}

struct timespec target_time(const struct target *target)
{
    struct timespec time = target->file_time;
    if (target_is_live(target))
        clock_gettime(CLOCK_REALTIME, &time);
    return time;
}

const char *target_root(const struct target *target)
{
    return target->root;
}

const char *target_damage(const struct target *target)
{
    if (!target->damage && target->has_checksum_mismatch)
        return "the snapshot is damaged: parts of it do not match their checksums, as after an "
               "interrupted copy";
    return target->damage;
}

bool target_pause(struct target *target, struct error *error)
{
    return !target->operations->pause || target->operations->pause(target, error);
}

void target_resume(struct target *target)
{
    if (target->operations->resume)
        target->operations->resume(target);
}

double target_held_milliseconds(const struct target *target)
{
    return target->held_milliseconds;
}

bool target_list_running_threads(struct target *target, struct error *error)
{
    return !target->operations->list_running_threads ||
           target->operations->list_running_threads(target, error);
}

bool target_can_run(const struct target *target)
{
    return target->can_run;
}

bool target_check_present(struct target *target, struct error *error)
{
    return !target->operations->check_present || target->operations->check_present(target, error);
}

bool target_lost_reads(struct target *target, struct error *why)
{
    return target->has_lost_reads && !target_check_present(target, why);
}

void target_forget_lost_reads(struct target *target)
{
    target->has_lost_reads = false;
}

const target_thread_list *target_threads(const struct target *target)
{
    return &target->threads;
}

const target_mapping_list *target_mappings(struct target *target)
{
    return target->operations->mappings(target);
}

int target_open_mapped_file(struct target *target, const struct target_mapping *mapping,
                            struct error *error)
{
    if (mapping->path)
        return target->operations->open_mapped_file(target, mapping, error);
    error_set(error, "no file is mapped at " ADDRESS_FORMAT, mapping->range.start);
    return -1;
}

void target_offer_file(struct target *target, address_t address, const char *path)
{
    if (target->operations->offer_file)
        target->operations->offer_file(target, address, path);
}

void target_distrust_file(struct target *target, const char *path)
{
    if (target->operations->distrust_file)
        target->operations->distrust_file(target, path);
}

// Keeps the end of a read from wrapping around.
static size_t within_address_space(address_t address, size_t size)
{
    return min_u64(size, UINT64_MAX - address);
}

size_t target_read(struct target *target, address_t address, void *buffer, size_t size)
{
    return target->operations->read(target, address, buffer, within_address_space(address, size));
}

struct gathering {
    struct target *target;
    const address_list *addresses;
    size_t size;
    uint8_t *buffer;
    atomic_bool has_failed;
};

static void gather_batch(void *context, unsigned worker, size_t batch)
{
    (void)worker;
    struct gathering *job = context;
    const struct target_operations *operations = job->target->operations;
    const address_t *addresses = job->addresses->items;
    size_t at = batch * MAX_GATHERED, end = min_u64(at + MAX_GATHERED, job->addresses->count);
    if (operations->gather)
        at += operations->gather(job->target, addresses + at, end - at, job->size,
                                 job->buffer + at * job->size);
    for (; at < end; at++)
        if (target_read(job->target, addresses[at], job->buffer + at * job->size, job->size) <
            job->size)
            job->has_failed = true;
}

bool target_gather(struct target *target, const address_list *addresses, size_t size, void *buffer)
{
    struct gathering job = {target, addresses, size, buffer, false};
    return parallel_for((addresses->count + MAX_GATHERED - 1) / MAX_GATHERED, gather_batch, &job,
                        NULL) &&
           !job.has_failed;
}

size_t target_read_touched(struct target *target, address_t address, void *buffer, size_t size)
{
    return target->operations->read_touched(target, address, buffer,
                                            within_address_space(address, size));
}

const uint8_t *target_view(struct target *target, address_t address, size_t size)
{
    return target->operations->view ? target->operations->view(target, address, size) : NULL;
}

void target_release_view(struct target *target, const uint8_t *view, size_t size)
{
    if (view && target->operations->release_view)
        target->operations->release_view(target, view, size);
}

uint64_t target_resident_bytes(struct target *target, struct range range)
{
    return target->operations->resident_bytes(target, range);
}

uint64_t target_total_resident_bytes(struct target *target)
{
    return target->operations->total_resident_bytes(target);
}

uint64_t target_file_resident_bytes(struct target *target)
{
    return target->operations->file_resident_bytes(target);
}

const uint8_t *target_note(const struct target *target, const char *owner, uint32_t type,
                           size_t *size)
{
    return target->operations->note ? target->operations->note(target, owner, type, size) : NULL;
}

bool target_use_checksums(struct target *target, struct bytes note)
{
    return target->operations->use_checksums && target->operations->use_checksums(target, note);
}

bool target_check_all(struct target *target, struct error *error)
{
    return !target->operations->check_all || target->operations->check_all(target, error);
}
