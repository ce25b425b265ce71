// The last defences against an out-of-memory kill of the target.
#ifndef SUPPORT_MEMORY_WATCH_H
#define SUPPORT_MEMORY_WATCH_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

// Starts a thread that keeps the resident pages of files within the allowance, and yields.
void memory_watch_start(void);

// Long work calls this now and then, since on a busy machine that thread wakes too late.
void memory_watch_poll(void);
// Keeps the resident pages of files to about this much, even if more would fit.
void memory_limit_mapped(uint64_t bytes);

// While this process yields, it is the kernel's first victim, and gives up by itself just short of
// the ceiling. One that only waits has too little memory to be worth that.
void memory_set_yielding(bool yields);

// As popen for writing, but the command does not become the first victim too.
FILE *memory_watch_popen(const char *command);

#endif
