// The limits of control groups, from a made-up tree, since making real ones takes privileges.
#include "inspector/access/resources.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>
#include <ftw.h>
#include <stdio.h>
#include <sys/stat.h>

static char mount[] = "groups-XXXXXX";

static void put(const char *name, const char *text)
{
    char *path = memory_format("%s/%s", mount, name);
    for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
    FILE *file = fopen(path, "we");
    assert_non_null(file);
    fputs(text, file);
    fclose(file);
    free(path);
}

static void expect(const char *membership, struct quota memory, struct quota threads)
{
    struct quotas quotas = {0};
    quotas_read_group(mount, membership, &quotas);
    assert_memory_equal(&quotas.group_memory, &memory, sizeof memory);
    assert_memory_equal(&quotas.group_threads, &threads, sizeof threads);
}

static void the_fullest_group_counts_without_its_page_cache(void **state)
{
    (void)state;
    put("slice/memory.max", "1000\n");
    put("slice/memory.stat", "inactive_anon 7\nanon 900\nfile 5000\nshmem 50\n");
    put("slice/pids.max", "max\n");
    put("slice/shop/memory.max", "800\n");
    put("slice/shop/memory.stat", "anon 100\nshmem 0\n");
    put("slice/shop/pids.max", "64\n");
    put("slice/shop/pids.current", "60\n");
    expect("0::/slice/shop\n", (struct quota){1000, 950}, (struct quota){64, 60});
    expect("0::/../slice/shop\n", (struct quota){0}, (struct quota){0});
}

static void a_container_of_the_first_version_has_its_group_at_the_top(void **state)
{
    (void)state;
    put("memory/memory.limit_in_bytes", "4096\n");
    put("memory/memory.stat", "rss 1\ntotal_rss 3000\ntotal_rss_huge 9\ntotal_shmem 24\n");
    put("memory/free/memory.limit_in_bytes", "9223372036854771712\n");
    expect("8:pids:/docker/1\n4:memory:/docker/1\n0::/\n", (struct quota){4096, 3024},
           (struct quota){0});
    expect("4:memory:/free\n", (struct quota){4096, 3024}, (struct quota){0});
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    return remove(path);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_fullest_group_counts_without_its_page_cache),
        cmocka_unit_test(a_container_of_the_first_version_has_its_group_at_the_top),
    };
    if (!mkdtemp(mount))
        return 1;
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    nftw(mount, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    return failures;
}
