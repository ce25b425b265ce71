// The headers and notes of an ELF core. Nothing in them is trusted.
#ifndef INSPECTOR_ACCESS_CORE_FORMAT_H
#define INSPECTOR_ACCESS_CORE_FORMAT_H

#include "inspector/access/notes.h"
#include "inspector/access/target.h"

enum {
    MAX_CORE_SEGMENTS = 1 << 22, // also bounds the mapped files
    MAX_CORE_THREADS = 1 << 16,
};

struct core_segment {
    struct range range;
    uint64_t offset;
    uint64_t dumped;  // the leading bytes that were written
    uint64_t present; // those of them that the file still has
    bool is_writable, is_executable;
};

struct core_layout {
    struct arch arch;
    VECTOR(struct core_segment) segments; // sorted and disjoint
    VECTOR(struct bytes) notes;
    uint64_t expected_size; // of the file, by its headers
    bool has_lost_notes;
    bool is_malformed; // something was left out because it made no sense

    // From the notes, all of which may be absent.
    target_thread_list threads;
    target_mapping_list files; // sorted and disjoint
    pid_t pid;
    address_t entry_point, vdso, program_headers, program_name;
};

// Checks the ELF header alone. `name` is for messages.
bool core_check_header(struct bytes file, const char *name, struct error *error);
// Both fill a zeroed layout, the headers first. It points into `file` and `arena`.
bool core_parse_headers(struct bytes file, const char *name, struct core_layout *layout,
                        struct error *error);
void core_parse_notes(struct core_layout *layout, struct arena *arena);
// Sorts `files`, and drops those that overlap.
void core_sort_files(struct core_layout *layout);
void core_layout_free(struct core_layout *layout);

#endif
