#include "target-runtime/src/write_watch.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/userfaultfd.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The kernel's interface, which older headers lack. */
enum {
    USER_MODE_ONLY = 1,
    FEATURE_UNPOPULATED = 1 << 13,
    FEATURE_ASYNCHRONOUS = 1 << 15,
    SCAN_CHECK_ENROLLED = 1 << 1,
    CATEGORY_WRITTEN = 1 << 1,
};

struct scan_request {
    uint64_t size, flags, start, end, walk_end, results, result_capacity, max_pages;
    uint64_t inverted, required, any_of, reported;
};

struct scan_result {
    uint64_t start, end, categories;
};

#define SCAN_PAGES _IOWR('f', 16, struct scan_request)

static struct watch_state {
    bool may_work;
    bool is_open;
    int faults;
    int page_map;
    int status;           /* /proc/self/stat */
    uint64_t page_faults; /* of the process, when this round began; 0 if that is in doubt */
    bool is_clean;        /* this round has had all its answers, and has changed nothing */
    bool was_clean;       /* so was the last, and nobody has taken a fault since */
} state;

void tenure_watch_init(bool wanted)
{
    state = (struct watch_state){.may_work = wanted};
}

void tenure_watch_shutdown(void)
{
    if (!state.is_open)
        return;
    /* Closing is a cancellation point for the C library, and a pause must not be cut short. */
    syscall(SYS_close, state.faults);
    syscall(SYS_close, state.page_map);
    syscall(SYS_close, state.status);
    state.is_open = false;
}

void tenure_watch_forked(void)
{
    tenure_watch_shutdown();
}

bool tenure_watch_may_work(void)
{
    return state.may_work;
}

static bool open_files(void)
{
    struct uffdio_api api = {.api = UFFD_API,
                             .features = FEATURE_UNPOPULATED | FEATURE_ASYNCHRONOUS};
    state.faults = (int)syscall(SYS_userfaultfd, O_CLOEXEC | USER_MODE_ONLY);
    state.page_map = (int)syscall(SYS_openat, AT_FDCWD, "/proc/self/pagemap", O_RDONLY | O_CLOEXEC);
    state.status = (int)syscall(SYS_openat, AT_FDCWD, "/proc/self/stat", O_RDONLY | O_CLOEXEC);
    state.is_open = true;
    state.may_work = state.page_map >= 0 && !ioctl(state.faults, UFFDIO_API, &api);
    if (!state.may_work)
        tenure_watch_shutdown();
    return state.is_open;
}

/* A daemon may have closed every descriptor, and the numbers are then no longer ours to close. */
static int control(int file, unsigned long request, void *argument)
{
    int result = state.is_open ? ioctl(file, request, argument) : -1;
    if (state.is_open && result < 0 && (errno == EBADF || errno == ENOTTY))
        state.is_open = false;
    return result;
}

static struct uffdio_range kernel_range(struct tenure_range range)
{
    return (struct uffdio_range){.start = range.start, .len = range.end - range.start};
}

/* A thread that is not known to stand still may have unprotected a page, and be yet to count it. */
static uint64_t count_page_faults(size_t still_threads)
{
    static char text[KIB]; /* a fiber's stack may be small */
    long length = state.is_open ? syscall(SYS_pread64, state.status, text, sizeof text - 1, 0) : 0;
    text[length > 0 ? length : 0] = '\0';
    enum {
        MINOR_FAULTS = 10,
        MAJOR_FAULTS = 12,
        THREADS = 20
    };
    uint64_t faults = 0;
    char *field = strrchr(text, ')');
    for (int number = 3; field && (field = strchr(field + 1, ' ')); number++) {
        if (number == MINOR_FAULTS || number == MAJOR_FAULTS)
            faults += strtoul(field, NULL, 10);
        if (number == THREADS)
            return strtoul(field, NULL, 10) == still_threads ? faults : 0;
    }
    return 0;
}

void tenure_watch_begin_round(size_t still_threads)
{
    uint64_t faults = count_page_faults(still_threads);
    state.was_clean = state.is_clean && faults && faults == state.page_faults;
    state.is_clean = true;
    state.page_faults = faults;
}

static void note_change(void)
{
    state.is_clean = state.was_clean = false;
}

bool tenure_watch_enroll(struct tenure_range range)
{
    struct uffdio_register request = {.range = kernel_range(range),
                                      .mode = UFFDIO_REGISTER_MODE_WP};
    note_change();
    return (state.is_open || (state.may_work && open_files())) &&
           !control(state.faults, UFFDIO_REGISTER, &request);
}

static void set_protection(struct tenure_range range, uint64_t mode)
{
    struct uffdio_writeprotect request = {.range = kernel_range(range), .mode = mode};
    note_change();
    control(state.faults, UFFDIO_WRITEPROTECT, &request);
}

void tenure_watch_start(struct tenure_range range)
{
    set_protection(range, UFFDIO_WRITEPROTECT_MODE_WP);
}

void tenure_watch_stop(struct tenure_range range)
{
    set_protection(range, 0);
}

void tenure_watch_each_written(struct tenure_range range, written_visitor *visit, void *context)
{
    enum {
        CAPACITY = 256
    };
    static struct scan_result results[CAPACITY]; /* a fiber's stack may be small */
    uintptr_t end = range.end;
    /* One page still shows whether the watch has been lost. */
    if (state.was_clean)
        range.end = min_size(end, range.start + tenure_page_size());
    while (range.start < range.end) {
        struct scan_request request = {
            .size = sizeof request,
            .flags = SCAN_CHECK_ENROLLED,
            .start = range.start,
            .end = range.end,
            .results = (uintptr_t)results,
            .result_capacity = CAPACITY,
            .required = CATEGORY_WRITTEN,
            .reported = CATEGORY_WRITTEN,
        };
        int count = control(state.page_map, SCAN_PAGES, &request);
        /* Something new has been mapped in the range. */
        if (count < 0 && state.is_open && errno == EPERM && tenure_watch_enroll(range))
            count = control(state.page_map, SCAN_PAGES, &request);
        if (count < 0 || request.walk_end <= range.start) {
            note_change();
            visit(context, (struct tenure_range){.start = range.start, .end = end});
            return;
        }
        if (!state.was_clean)
            range.end = end;
        for (int i = 0; i < count; i++)
            visit(context, (struct tenure_range){.start = results[i].start, .end = results[i].end});
        range.start = request.walk_end;
    }
}
