// The state of an open core, shared by the core_*.c files.
#ifndef INSPECTOR_ACCESS_CORE_CORE_H
#define INSPECTOR_ACCESS_CORE_CORE_H

#include "inspector/access/backend.h"
#include "inspector/access/core/checksums.h"
#include "inspector/access/core/format.h"
#include "support/map.h"

#include <pthread.h>

// A file that the target had mapped. It is opened when first needed.
struct backing_file {
    const struct target_mapping *first; // the mapping of its first page; may be NULL
    bool was_tried, is_distrusted;
    int fd; // -1 unless it is open
    uint64_t size;
};

// A file that a decoder has named for a segment of a core that does not say what was mapped.
struct offered_file {
    const struct core_segment *segment;
    struct backing_file file;
};

struct core {
    struct target target;
    int fd;
    struct bytes file;
    struct core_layout layout;
    struct checksums checksums;
    const char *executable; // --exe

    pthread_mutex_t files_lock;
    struct name_set paths;
    struct backing_file *backing_files; // numbered as `paths`

    bool has_recovered_files; // the core lists none, so only the loader's are in `layout`
    VECTOR(struct offered_file) offered_files;
};

static inline struct core *core_of(struct target *target)
{
    return (struct core *)target;
}

// The segment that holds `address`, or NULL.
const struct core_segment *core_segment_at(const struct core *core, address_t address);
// The dumped bytes from `address` to the end of its segment.
struct bytes core_bytes_at(const struct core *core, address_t address);

size_t core_read(struct target *target, address_t address, void *buffer, size_t size);
size_t core_read_touched(struct target *target, address_t address, void *buffer, size_t size);
const uint8_t *core_view(struct target *target, address_t address, size_t size);
void core_release_view(struct target *target, const uint8_t *view, size_t size);
uint64_t core_resident_bytes(struct target *target, struct range range);
uint64_t core_total_resident_bytes(struct target *target);
uint64_t core_file_resident_bytes(struct target *target);

// How many whole pages' worth of bytes at `offset` are a hole in a sparse file.
uint64_t core_hole_at(const struct core *core, uint64_t offset);

bool core_use_checksums(struct target *target, struct bytes note);
bool core_check_all(struct target *target, struct error *error);
// How many leading bytes at this offset of the file agree with its checksums, if it has any.
size_t core_sound_length(struct core *core, uint64_t offset, size_t size);
// Whether all of them do, and that could be found out cheaply.
bool core_may_view(struct core *core, uint64_t offset, size_t size);

// The whole command line if the core has it, and otherwise `start`.
const char *core_complete_command_line(struct core *core, const char *start);

// Lists the program and its libraries, for a core that has no list of mapped files.
void core_recover_files(struct core *core);

void core_files_init(struct core *core);
void core_files_deinit(struct core *core);
// Whether the core has what it takes to tell this file from another.
bool core_can_verify_file(struct core *core, const char *path);
int core_open_mapped_file(struct target *target, const struct target_mapping *mapping,
                          struct error *error);
void core_offer_file(struct target *target, address_t address, const char *path);
void core_distrust_file(struct target *target, const char *path);
// Reads from the file that is mapped at `address`, up to the end of that mapping.
size_t core_read_from_file(struct core *core, address_t address, void *buffer, size_t size);

#endif
