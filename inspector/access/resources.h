// What the kernel has given a live process, and how much more it would: its table of descriptors,
// and its limits. None of this needs a pause.
#ifndef INSPECTOR_ACCESS_RESOURCES_H
#define INSPECTOR_ACCESS_RESOURCES_H

#include "support/vector.h"

struct target;

enum descriptor_kind {
    DESCRIPTOR_OTHER, // such as an epoll or an eventfd
    DESCRIPTOR_FILE,  // or a directory
    DESCRIPTOR_DEVICE,
    DESCRIPTOR_PIPE,
    DESCRIPTOR_INOTIFY,
    DESCRIPTOR_SOCKET, // of none of the next three kinds
    DESCRIPTOR_TCP,
    DESCRIPTOR_UDP,
    DESCRIPTOR_UNIX,
    DESCRIPTOR_KIND_COUNT,
};

// Its texts have been through text_name.
struct descriptor {
    int32_t fd;
    enum descriptor_kind kind;
    const char *name;        // "/var/log/shop", "pipe:[4711]", "10.0.0.1:4000 -> 10.0.0.2:80"
    const char *peer;        // "10.0.0.2:80"; NULL unless it is connected by TCP or UDP
    const char *state;       // "CLOSE_WAIT", "deleted", a pipe's "read" or "write"; may be NULL
    uint64_t inode;          // of a pipe or a socket
    uint32_t unread, unsent; // the bytes in a TCP connection's queues
    bool has_closed;         // between the listing and descriptors_complete
};

typedef VECTOR(struct descriptor) descriptor_list;

// Fills an empty list, by ascending number. Returns 0, or an errno.
int descriptors_list(struct target *target, struct arena *arena, descriptor_list *descriptors);
// Marks those that have closed since, and gives the sockets their kinds, addresses and states.
// Whatever is not marked was the same file at any moment between the two calls.
void descriptors_complete(struct target *target, struct arena *arena, descriptor_list *descriptors);
// NULL if that number is not open.
const struct descriptor *descriptor_numbered(const descriptor_list *descriptors, int64_t fd);

struct quota {
    uint64_t limit; // 0 if there is none, or it is unknown
    uint64_t used;
};

struct quotas {
    struct quota descriptors, address_space, data; // the process's own soft limits
    struct quota mappings;                         // vm.max_map_count
    // These are shared with the user's other processes, whose part is not in `used`.
    struct quota user_threads, inotify;
    // Of the control group, or whichever above it is fullest. Memory leaves out the page cache.
    struct quota group_memory, group_threads;
};

void quotas_read(struct target *target, const descriptor_list *descriptors, struct quotas *quotas);
// The last two. `membership` is as /proc/PID/cgroup, and `mount` is as /sys/fs/cgroup.
void quotas_read_group(const char *mount, const char *membership, struct quotas *quotas);

#endif
