// Linked into pinspect-static only, in place of the calls that would load a shared library.
// Whatever they found in a container would be built for another C library than the one inside us.
#include "support/linkage.h"

#include <pwd.h>
#include <stddef.h>
#include <stdio.h>

// The linker's --wrap sends every call of `name` here.
#define STAND_IN(type, name, parameters)                                                           \
    type stand_in_##name parameters __asm__("__wrap_" #name);                                      \
    type stand_in_##name parameters

const bool linkage_static_mark = true;

STAND_IN(void *, dlopen, (const char *path, int flags))
{
    (void)path, (void)flags;
    return NULL;
}

STAND_IN(struct passwd *, getpwuid, (uid_t user))
{
    FILE *file = fopen("/etc/passwd", "re");
    if (!file)
        return NULL;
    struct passwd *entry;
    while ((entry = fgetpwent(file)) && entry->pw_uid != user)
        continue;
    fclose(file);
    return entry;
}

// The rest serve only libedit's completion of ~user, which then knows no user.
STAND_IN(int, getpwuid_r,
         (uid_t user, struct passwd *entry, char *room, size_t size, struct passwd **found))
{
    (void)user, (void)entry, (void)room, (void)size;
    *found = NULL;
    return 0;
}

STAND_IN(int, getpwnam_r,
         (const char *name, struct passwd *entry, char *room, size_t size, struct passwd **found))
{
    (void)name, (void)entry, (void)room, (void)size;
    *found = NULL;
    return 0;
}

STAND_IN(struct passwd *, getpwent, (void))
{
    return NULL;
}

STAND_IN(void, setpwent, (void))
{
}

STAND_IN(void, endpwent, (void))
{
}
