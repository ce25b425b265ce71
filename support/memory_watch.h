// The last defences against an out-of-memory kill of the target.
#ifndef SUPPORT_MEMORY_WATCH_H
#define SUPPORT_MEMORY_WATCH_H

#include <stdbool.h>
#include <stdio.h>

// Starts a thread that keeps the resident pages of files within the allowance, and yields.
void memory_watch_start(void);

// While this process yields, it is the kernel's first victim, and gives up by itself just short of
// the ceiling. One that only waits has too little memory to be worth that.
void memory_set_yielding(bool yields);

// As popen for writing, but the command does not become the first victim too.
FILE *memory_watch_popen(const char *command);

#endif
