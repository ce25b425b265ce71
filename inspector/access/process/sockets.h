// The tables of sockets in a process's network namespace.
#ifndef INSPECTOR_ACCESS_PROCESS_SOCKETS_H
#define INSPECTOR_ACCESS_PROCESS_SOCKETS_H

#include "inspector/access/resources.h"

#include <sys/types.h>

// Says more about each DESCRIPTOR_SOCKET.
void sockets_describe(pid_t tid, struct arena *arena, descriptor_list *descriptors);

#endif
