// Stands for UnityPlayer.so, without the engine: `Game.x86_64 [--OPTION...] ASSEMBLY [ARGUMENT...]`
// loads the runtime from Game_Data, as a player does, and runs the assembly. Without one, it
// prints the runtime's version.
//
// $PLAYER_INCREMENTAL turns on incremental collection; a program makes it advance by calling
// mono_gc_collect_a_little from "__Internal". $PLAYER_NATIVE_MB is memory for the engine to hold.
#include <dlfcn.h>
#include <libgen.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    ENGINE_THREADS = 2,
    ENGINE_STACK_SIZE = 128 << 10,
    HANDLE_BLOCK_REQUEST = 0x3f30,
};

static void *runtime;
// A player keeps a pointer to each of the runtime's functions, under the function's name.
static void *volatile mono_get_root_domain;

// Later runtimes give out addresses as GC handles, which Mono 6.12's class library keeps in 32
// bits. So their blocks of handles, which are told by their size, are put where that does no harm.
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
void *mmap(void *address, size_t size, int protection, int flags, int fd, off_t offset)
{
    if (size == HANDLE_BLOCK_REQUEST && flags & MAP_ANONYMOUS)
        flags |= MAP_32BIT;
    return mmap64(address, size, protection, flags, fd, offset);
}

static void fail(const char *what, const char *why)
{
    fprintf(stderr, "%s: %s\n", what, why);
    exit(1);
}

static void *find(const char *name)
{
    void *function = dlsym(runtime, name);
    if (!function)
        fail(name, "the runtime has no such function");
    return function;
}

// The runtime comes with no headers.
#define CALL(result, name, parameters, ...)                                                        \
    (__extension__(result(*) parameters) find(#name))(__VA_ARGS__)

static char *data_path(const char *rest)
{
    char program[PATH_MAX] = "", *path;
    if (readlink("/proc/self/exe", program, sizeof program - 1) < 0 ||
        asprintf(&path, "%s/Game_Data/%s", dirname(program), rest) < 0)
        fail("Game_Data", "not found");
    return path;
}

static void *await_jobs(void *unused)
{
    for (;;)
        pause();
    return unused;
}

// Most of an engine's threads never call into Mono.
static void start_engine(void)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, ENGINE_STACK_SIZE);
    for (int i = 0; i < ENGINE_THREADS; i++) {
        pthread_t thread;
        if (pthread_create(&thread, &attributes, await_jobs, NULL) == 0)
            pthread_setname_np(thread, "Job.Worker");
    }
    const char *megabytes = getenv("PLAYER_NATIVE_MB");
    if (megabytes && mmap(NULL, strtoul(megabytes, NULL, 10) << 20, PROT_READ | PROT_WRITE,
                          MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0) == MAP_FAILED)
        fail("PLAYER_NATIVE_MB", "there is not so much");
}

int player_main(int argc, char **argv);

int player_main(int argc, char **argv)
{
    int first = 1;
    while (first < argc && argv[first][0] == '-')
        first++;
    start_engine();
    runtime =
        dlopen(data_path("MonoBleedingEdge/x86_64/libmonobdwgc-2.0.so"), RTLD_NOW | RTLD_GLOBAL);
    if (!runtime)
        fail("dlopen", dlerror());

    mono_get_root_domain = find("mono_get_root_domain");
    if (first == argc)
        return puts(CALL(char *, mono_get_runtime_build_info, (int), 0)) < 0;

    char *managed = data_path("Managed");
    CALL(void, mono_set_dirs, (char *, char *), managed, data_path("MonoBleedingEdge/etc"));
    CALL(void, mono_set_assemblies_path, (char *), managed);
    CALL(void, mono_config_parse, (char *), NULL);
    for (int i = 1; i < first; i++)
        if (strcmp(argv[i], "--debug") == 0)
            CALL(void, mono_debug_init, (int), 1);
        else
            CALL(void, mono_jit_parse_options, (int, char **), 1, argv + i);
    if (getenv("PLAYER_INCREMENTAL"))
        CALL(void, mono_gc_set_incremental, (int), 1);
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s", argv[first]);
    void *domain = CALL(void *, mono_jit_init_version, (const char *, const char *), basename(path),
                        "v4.0.30319");
    CALL(void, mono_domain_set_config, (void *, char *, const char *), domain, dirname(path),
         "Game.config");
    void *assembly = CALL(void *, mono_domain_assembly_open, (void *, char *), domain, argv[first]);
    if (!assembly)
        fail(argv[first], "not an assembly");
    int status = CALL(int, mono_jit_exec, (void *, void *, int, char **), domain, assembly,
                      argc - first, argv + first);
    CALL(void, mono_thread_manage, (int), 0); // waits for the foreground threads
    return status;
}
