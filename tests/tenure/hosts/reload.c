/* Loads the library named by the argument more times than a process has thread keys. */
#include <dlfcn.h>
#include <limits.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/tenure/hosts/host.h"

#define LOADED(library, name) ((__typeof__(name) *)dlsym(library, #name))

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    const tenure_options options = {.max_heap_size = 1 << 20};
    for (int i = 0; i < PTHREAD_KEYS_MAX + 10; i++) {
        void *library = dlopen(argv[1], RTLD_NOW);
        CHECK(library && LOADED(library, tenure_init_sized)(&options, sizeof options, 0));
        thread = LOADED(library, tenure_attach)("main");
        CHECK(thread);
        LOADED(library, tenure_detach)(thread);
        LOADED(library, tenure_shutdown)();
        CHECK(!dlclose(library) && !dlopen(argv[1], RTLD_NOW | RTLD_NOLOAD));
    }
    /* No fork handler may be left pointing into the unloaded code. */
    if (!fork())
        _exit(0);
    int status;
    CHECK(wait(&status) > 0 && !status);
    return 0;
}
