#include "inspector/decoder/mono/execution/crash_signs.h"

#include "inspector/decoder/mono/layout/stripped/stripped.h"

// Each raises AppDomain.UnhandledException, so it runs before the program's handlers do. The
// second has that job where the first does not exist.
static address_t find_reporter(struct mono *mono)
{
    static const char CHECKED[] = "mono_unhandled_exception_checked";
    if (mono->stripped)
        return stripped_mono_address(mono->stripped, CHECKED);
    address_t function = module_function(mono->module, CHECKED);
    return function ? function : module_function(mono->module, "mono_unhandled_exception");
}

void mono_find_crash_signs(struct decoder *decoder, struct crash_signs *signs)
{
    *signs = (struct crash_signs){
        .has_exceptions = true,
        .unhandled_exception = find_reporter((struct mono *)decoder),
        .reports_native_faults = true,
        .managed_code_files = {"*.dll.so", "*.exe.so"},
    };
}
