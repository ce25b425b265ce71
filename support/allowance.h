// What this process may take of the machine, and of its control groups.
#ifndef SUPPORT_ALLOWANCE_H
#define SUPPORT_ALLOWANCE_H

#include <stdbool.h>
#include <stdint.h>

// Each figure is for all that this process holds, and not only for what it may add.
struct allowance {
    uint64_t ceiling;   // beyond this, the kernel kills something
    uint64_t most;      // the ceiling, less a margin for the target to grow in
    uint64_t preferred; // `most`, or less by memory_set_allowance or a group's memory.high
    bool is_groups;     // a control group sets the ceiling, and not the machine
};

// No older than a fraction of a second.
struct allowance memory_allowance(void);
struct allowance memory_allowance_now(void);
void memory_set_allowance(uint64_t bytes);

struct memory_use {
    uint64_t held;   // anonymous pages and the counted files: the kernel cannot take them back
    uint64_t mapped; // the resident pages of files
};

struct memory_use memory_use(void);

// Whether a file, or a directory by its path, is on a tmpfs or the like, which is memory.
bool file_is_in_memory(int fd);
bool directory_is_in_memory(const char *path);
// What a file in memory gains from now on counts as held, until it is forgotten.
void memory_count_file(int fd);
void memory_forget_file(int fd);

// How many processors this process can keep busy. Threads beyond a control group's quota would
// spend it early, and then all be suspended while the target waits.
uint64_t processor_allowance(void);

#endif
