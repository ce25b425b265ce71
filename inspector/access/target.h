// A live process or a core, behind one interface that has no way to write.
#ifndef INSPECTOR_ACCESS_TARGET_H
#define INSPECTOR_ACCESS_TARGET_H

#include "inspector/access/notes.h"
#include "support/error.h"
#include "support/vector.h"
#include "symbols/unwind.h"

#include <sys/types.h>

struct target;

struct target_options {
    const char *executable; // --exe, for a core; may be NULL
    const char *sysroot;    // for a core from elsewhere; may be NULL
};

struct target_thread {
    pid_t tid;       // as we see it
    pid_t inner_tid; // as the target sees it, in its own PID namespace
    char name[16];   // the kernel's; empty if unknown
    bool has_registers;
    bool lacks_some_registers; // it was not stopped: only sp, pc and system call arguments
    bool in_system_call;
    bool has_finished_system_call; // so it was not asleep in it; false where that does not show
    int fatal_signal;              // in a core, the signal that this thread died of
    bool has_processor_time;       // only in a core
    uint64_t processor_ns;
    struct registers registers;
    address_t thread_pointer;                   // 0 if unknown
    uint64_t vectors[2 * MAX_VECTOR_REGISTERS]; // the low 128 bits of each
};

// Whether `pthread` is this thread's pthread_t.
static inline bool thread_has_pthread(const struct arch *arch, const struct target_thread *thread,
                                      address_t pthread)
{
    return thread->thread_pointer && thread->thread_pointer - pthread <= arch->max_pthread_distance;
}

struct target_mapping {
    struct range range;
    uint64_t file_offset;
    const char *path; // as the target names it, without " (deleted)"; NULL if anonymous
    bool is_writable, is_executable;
    bool is_shared; // a core does not tell
};

typedef VECTOR(struct target_thread) target_thread_list;
typedef VECTOR(struct target_mapping) target_mapping_list;

// Checks that the process exists and may be read, without stopping it.
struct target *target_open_process(pid_t pid, struct error *error);
// A kernel or gcore core, plain or compressed with zstd or gzip.
struct target *target_open_core(const char *path, const struct target_options *options,
                                struct error *error);
// Resumes the target first if need be.
void target_close(struct target *target);

bool target_is_live(const struct target *target);
// With the target's own page size. It lasts as long as the target.
const struct arch *target_arch(const struct target *target);
pid_t target_pid(const struct target *target);
// The program's path as the target knows it; may be NULL.
const char *target_program(const struct target *target);
// Its words, joined by spaces, as raw bytes. May be NULL.
const char *target_command_line(const struct target *target);
// The present for a process; for a core, when its file was last written.
struct timespec target_time(const struct target *target);
// The directory that stands for the target's "/", or NULL if it is ours.
const char *target_root(const struct target *target);
// What is wrong with a core as a whole, such as truncation, or NULL. A read may bring it to light.
const char *target_damage(const struct target *target);

// Stops every thread and reads its registers. A thread stuck in the kernel (state D) cannot run
// the target's code before the resume, so it counts as stopped. Pausing and resuming do nothing to
// a core.
bool target_pause(struct target *target, struct error *error);
void target_resume(struct target *target);
// How long the last finished pause held the target, from the first seize to the last detach.
double target_held_milliseconds(const struct target *target);
// In place of a pause: lists the threads, with what registers can be had, and stops nothing.
bool target_list_running_threads(struct target *target, struct error *error);
// Whether the target would make progress if resumed: false for a core or a stopped process.
bool target_can_run(const struct target *target);
// Fails if the process has exited, or started another program, since it was opened.
bool target_check_present(struct target *target, struct error *error);
// Whether a read has failed for that reason since the last target_forget_lost_reads. If so, `why`
// says which it was. Thread-safe.
bool target_lost_reads(struct target *target, struct error *why);
void target_forget_lost_reads(struct target *target);

// As of the last pause or listing, by ascending tid. They outlast the resume.
const target_thread_list *target_threads(const struct target *target);
// Sorted. Those of a live target are read anew on the first call after each pause or listing.
const target_mapping_list *target_mappings(struct target *target);

// Opens the very file behind a mapping, even if it was deleted or replaced, or lies in another
// mount namespace. Returns -1 if it is missing or its build ID shows it to be another.
int target_open_mapped_file(struct target *target, const struct target_mapping *mapping,
                            struct error *error);
// Hands every mapped ELF file to `symbols`. On return `skipped` says why the first one that could
// not be opened was left out, or has an empty cause.
void target_report_modules(struct target *target, struct symbols *symbols, struct error *skipped);
// Tells a core that does not list its mapped files that `address` lies in the file at `path`, which
// was mapped whole. The caller must check the contents.
void target_offer_file(struct target *target, address_t address, const char *path);
// Stops serving a core's absent pages from the file at `path`, once it is known to be another.
void target_distrust_file(struct target *target, const char *path);

// The reads are thread-safe and uncached. Each returns how many leading bytes it could read.
size_t target_read(struct target *target, address_t address, void *buffer, size_t size);
// The same into a zeroed buffer, for anonymous memory: pages that the target never touched are
// not read, so that looking grows neither process.
size_t target_read_touched(struct target *target, address_t address, void *buffer, size_t size);
// Reads `size` bytes from each address into one zeroed buffer, on every core and with few system
// calls. False if any could not be read.
bool target_gather(struct target *target, const address_list *addresses, size_t size, void *buffer);
// The bytes in place, if they lie whole in a mapped core; otherwise NULL. A long view of a file
// with checksums needs target_check_all first.
const uint8_t *target_view(struct target *target, address_t address, size_t size);
// Says that a view was consumed, so that its pages stop counting against our memory.
void target_release_view(struct target *target, const uint8_t *view, size_t size);

// Bytes of `range` in memory, and of the whole process. Of a core: dumped pages that are not all
// zero. Neither needs a pause.
uint64_t target_resident_bytes(struct target *target, struct range range);
uint64_t target_total_resident_bytes(struct target *target);
// The part of that total which mapped files back, on a tmpfs too. It leaves out private copies of
// their pages, and shared memory that is a file only to the kernel.
uint64_t target_file_resident_bytes(struct target *target);

// The contents of a core's first note of this owner and type, or NULL.
const uint8_t *target_note(const struct target *target, const char *owner, uint32_t type,
                           size_t *size);
// Takes the checksums of core/checksums.h from the contents of their note. From then on, bytes that
// do not agree with them cannot be read. False if the headers and notes do not.
bool target_use_checksums(struct target *target, struct bytes note);
// Holds the whole file to its checksums, if it has any, on every core. False if cancelled.
bool target_check_all(struct target *target, struct error *error);

#endif
