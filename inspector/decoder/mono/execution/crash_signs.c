#include "inspector/decoder/mono/execution/crash_signs.h"

#include "inspector/decoder/mono/layout/stripped/stripped.h"

// The decoder's reader belongs to another thread.
static address_t read_pointer(struct mono *mono, address_t address)
{
    address_t pointer = 0;
    target_read(mono->base.target, address, &pointer, sizeof pointer);
    return pointer;
}

// These end only their thread. Where one ends the process after all, its exit shows that.
static bool is_harmless_exception(void *context, address_t exception)
{
    struct mono *mono = context;
    address_t vtable = read_pointer(mono, exception) & ~(address_t)(OBJECT_ALIGNMENT - 1);
    address_t klass = read_pointer(mono, vtable + mono->layout.object.vtable.klass.offset);
    char name[32] = "";
    target_read(mono->base.target,
                read_pointer(mono, klass + mono->layout.metadata.klass.name.offset), name,
                sizeof name - 1);
    return strcmp(name, "ThreadAbortException") == 0 ||
           strcmp(name, "AppDomainUnloadedException") == 0;
}

static bool is_harmless_handle(void *context, address_t handle)
{
    return is_harmless_exception(context, read_pointer(context, handle));
}

// The function raises AppDomain.UnhandledException, so it comes before the program's handlers.
void mono_find_crash_signs(struct decoder *decoder, struct crash_signs *signs)
{
    static const char REPORTER[] = "mono_unhandled_exception_checked";
    struct mono *mono = (struct mono *)decoder;
    *signs = (struct crash_signs){
        .has_exceptions = true,
        .unhandled_exception = mono->stripped ? stripped_mono_address(mono->stripped, REPORTER)
                                              : module_function(mono->module, REPORTER),
        .is_harmless = is_harmless_handle,
        .context = mono,
        .reports_native_faults = true,
        .managed_code_files = {"*.dll.so", "*.exe.so"},
    };
    // As in 4.8.
    if (!signs->unhandled_exception && !mono->stripped) {
        signs->unhandled_exception = module_function(mono->module, "mono_unhandled_exception");
        signs->is_harmless = is_harmless_exception;
    }
}
