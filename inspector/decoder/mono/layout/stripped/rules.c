// Most rules start from a message, because messages outlast compilers and packagers' patches.
#include "inspector/decoder/mono/layout/stripped/rules.h"

enum {
    POOL_COUNTERS = 64 // an offset that 6.8 and 6.12 share
};

#define UNWIND_CACHE STORED(8, USERS(REFERENCE_ADD | REFERENCE_STORE, COUNTER("Unwind info size")))

const struct clue *const MONO_VERSION_CLUE = CONSTANTS(EXPORTED("mono_get_runtime_build_info"));
const struct clue *const MONO_DISABLED_FEATURES_CLUE = BESIDE(REGION_CONSTANTS, "\tDisabled:");

const struct rule MONO_RULES[] = {
    {"mono_get_runtime_build_info", EXPORTED("mono_get_runtime_build_info"), ESSENTIAL},

    // App domains
    {"mono_defaults", LOADED(8, EXPORTED("mono_get_corlib")), ESSENTIAL},
    {"appdomains_list", LOADED(8, EXPORTED("mono_domain_get_by_id")), ESSENTIAL},
    {"appdomain_list_size", LOADED(2, EXPORTED("mono_domain_get_by_id")), ESSENTIAL},
    {"total_domain_code_alloc", COUNTER("Total code space allocated"), ESSENTIAL},

    // Threads and their code
    {"thread_list",
     ALL(ADDRESSED(EXPORTED("mono_thread_info_attach")), ADDRESSED(SAYING("Global threads inited")),
         USED(SAYING("\t0x0\t- starting"))),
     ESSENTIAL},
    {"threads", AFTER("Thread Table", REFERENCE_STORE), ESSENTIAL},
    {"gc_thread",
     ALL(LOADED(8, EXPORTED("mono_domain_finalize")), STORED(8, SAYING("Minor GC collections"))),
     PART_THREADS},
    {"mono_threads_suspend_policy_hidden_dont_modify", LOADED(0, EXPORTED("mono_jit_set_domain")),
     ALL_ROOTS | PART_WAITS},
    {"cached_info", ALL(UNWIND_CACHE, LOADED(8, SHORT(TINY, USERS(REFERENCE_LOAD, UNWIND_CACHE)))),
     PART_THREADS},
    {"aot_modules",
     ALL(STORED(8, SAYING("MONO_LASTAOT")), LOADED(8, EXPORTED("mono_aot_register_module"))),
     PART_THREADS},
    {"mono_jit_compile_method_inner", COMPILES, PART_THREADS},
    {"compilation_data",
     ALL(LOADED(8, CALLERS(COMPILES)), OWNER_OF(8, ADDRESSED(CALLERS(COMPILES))),
         STORED(8, SAYING("MONO_LLDB"))),
     PART_THREADS},

    // Waits
    {"monitor_allocated", RARE(2, LOADED(8, EXPORTED("mono_locks_dump"))), PART_MONITORS},
    {"worker",
     ALL(SWAPPED(4, SAYING("[%p] worker starting")),
         OWNER_OF(POOL_COUNTERS, SWAPPED(8, SAYING("[%p] worker starting")))),
     PART_WAITS},
    {"mono_perfcounters",
     ALL(STORED(8, EXPORTED("mono_perfcounters_init")), LOADED(8, BEGINS_HANDLING)), WATCHING},

    // Frames that are recognised by name
    {"mono_handle_exception_internal", HANDLES_EXCEPTION, PART_WAITS},
    {"mono_handle_native_crash", REPORTS_CRASH, PART_WAITS},
    {"altstack_handle_and_restore", ALL(CALLERS(REPORTS_CRASH), CALLERS(BEGINS_HANDLING)),
     PART_WAITS},
    {"mono_unhandled_exception_internal", REPORTS_UNHANDLED, PART_WAITS},
    {"mono_invoke_unhandled_exception_hook", CALLS_UNHANDLED_HOOK, PART_WAITS},
    {"mono_unhandled_exception_checked",
     ALL(SAYING("UnhandledException"), CALLED(REPORTS_UNHANDLED)), PART_WAITS},
    {0},
};
