#include "inspector/analysis/dotnet/native_fields.h"

#include "support/text.h"

bool class_points_into_runtime(const char *class_name)
{
    static const char *const CLASSES[] = {
        "System.*Delegate",          "System.Runtime*Type*", "System.RuntimeMethodHandle",
        "System.RuntimeFieldHandle", "System.Type",          "System.MonoType*",
        "System.AppDomain",          "System.*Exception",    "System.Reflection.*",
        "System.Threading.*",        "System.Diagnostics.*", "System.Globalization.*",
        "System.Runtime.Remoting.*",
    };
    // A generic class holds whatever the program puts in it.
    for (size_t i = 0; !strchr(class_name, '<') && i < COUNT_OF(CLASSES); i++)
        if (text_matches(CLASSES[i], class_name))
            return true;
    return false;
}

uint32_t type_closed_flag(const struct heap_type *type)
{
    static const char *const FLAGS[][2] = {
        {"System.Runtime.InteropServices.SafeHandle", "_state"},
        {"System.Runtime.InteropServices.CriticalHandle", "_isClosed"},
    };
    for (uint32_t index = 0; index < type->field_count; index++) {
        const struct field *field = &type->fields[index];
        for (size_t i = 0; i < COUNT_OF(FLAGS); i++)
            if (field->inherited && field->inherited <= type->base_count &&
                strcmp(type->bases[field->inherited - 1], FLAGS[i][0]) == 0 &&
                strcmp(field->name, FLAGS[i][1]) == 0)
                return field->offset;
    }
    return 0;
}

// ECMA-335, II.25.2.1, gives the MS-DOS header 128 bytes.
bool starts_assembly(const uint8_t bytes[ASSEMBLY_MARK_SIZE])
{
    return memcmp(bytes, "MZ", 2) == 0 && memcmp(bytes + 128, "PE\0", 4) == 0;
}
