// What a live process and a core each supply. target.h has the contracts.
#ifndef INSPECTOR_ACCESS_BACKEND_H
#define INSPECTOR_ACCESS_BACKEND_H

#include "inspector/access/target.h"

enum {
    MAX_GATHERED = 1024
}; // IOV_MAX

// Those from `pause` on may be NULL.
struct target_operations {
    void (*close)(struct target *target);
    const target_mapping_list *(*mappings)(struct target *target);
    int (*open_mapped_file)(struct target *target, const struct target_mapping *mapping,
                            struct error *error);
    size_t (*read)(struct target *target, address_t address, void *buffer, size_t size);
    size_t (*read_touched)(struct target *target, address_t address, void *buffer, size_t size);
    uint64_t (*resident_bytes)(struct target *target, struct range range);
    uint64_t (*total_resident_bytes)(struct target *target);
    uint64_t (*file_resident_bytes)(struct target *target);

    bool (*pause)(struct target *target, struct error *error);
    void (*resume)(struct target *target);
    bool (*list_running_threads)(struct target *target, struct error *error);
    bool (*check_present)(struct target *target, struct error *error);

    // Reads up to MAX_GATHERED places at once, and returns how many leading ones it could.
    size_t (*gather)(struct target *target, const address_t *addresses, size_t count, size_t size,
                     void *buffer);

    void (*offer_file)(struct target *target, address_t address, const char *path);
    void (*distrust_file)(struct target *target, const char *path);
    const uint8_t *(*view)(struct target *target, address_t address, size_t size);
    void (*release_view)(struct target *target, const uint8_t *view, size_t size);
    const uint8_t *(*note)(const struct target *target, const char *owner, uint32_t type,
                           size_t *size);
    bool (*use_checksums)(struct target *target, struct bytes note);
    bool (*check_all)(struct target *target, struct error *error);
};

// The first member of each back end's own state.
struct target {
    const struct target_operations *operations;
    struct arch arch;
    pid_t pid;
    const char *program, *root, *damage, *command_line;
    struct timespec file_time;
    address_t vdso; // 0 if unknown
    bool can_run;
    _Atomic bool has_lost_reads, has_checksum_mismatch;
    double held_milliseconds;
    target_thread_list threads;
    target_mapping_list mappings;
    struct arena arena;
};

// The kernel marks the name of an unlinked file. This is the length of `path` without the mark.
size_t length_without_deleted_mark(const char *path);
// /proc/PID/maps, and so gcore, write a newline in a name as "\012". This turns them back.
void unescape_newlines(char *path);
// The mapping that holds `address`, or NULL.
const struct target_mapping *mapping_at(const target_mapping_list *mappings, address_t address);
// False for anonymous memory, even if the kernel gives it a path, as it does when it is shared.
bool mapping_is_of_file(const struct target_mapping *mapping);
int compare_thread_ids(const void *a, const void *b);

#endif
