/*
 * Finds the files of its control group under the folder that it is given. Fills the heap, and
 * prints why that ended, the heap's limit, and how many threads help.
 */
#include <dirent.h>
#include <fcntl.h>
#include <limits.h>

#include "target-runtime/src/layout.h"
#include "tests/tenure/hosts/host.h"

static const char *top;

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): the originals are reserved
FILE *fopen(const char *path, const char *mode)
{
    char moved[PATH_MAX];
    snprintf(moved, sizeof moved, "%s%s", __builtin_strstr(path, "cgroup") ? top : "", path);
    int file = open(moved, O_RDONLY);
    return file < 0 ? NULL : fdopen(file, mode);
}

static int count_other_threads(void)
{
    DIR *tasks = opendir("/proc/self/task");
    CHECK(tasks);
    int count = -1;
    for (const struct dirent *task; (task = readdir(tasks));)
        count += task->d_name[0] != '.';
    closedir(tasks);
    return count;
}

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    top = argv[1];
    start_heap(TENURE_NO_CONCURRENT, 0);
    static struct cell *lists[4096];
    CHECK(tenure_add_range("lists", lists, sizeof lists, TENURE_PRECISE));
    for (size_t i = 0; i < 1000000 && (lists[i % 4096] = new_cell(0, lists[i % 4096])); i++)
        continue;
    printf("%zu\n%d\n%s\n", tenure_heap.max_heap_size, count_other_threads(), tenure_error());
    return 0;
}
