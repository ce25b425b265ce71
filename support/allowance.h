#ifndef SUPPORT_ALLOWANCE_H
#define SUPPORT_ALLOWANCE_H

#include <stdint.h>

// How many more bytes this process may keep in memory: what the machine has available, or less
// under a control group's limit or one given by memory_set_allowance.
uint64_t memory_allowance(void);
void memory_set_allowance(uint64_t bytes);

// How many processors this process can keep busy. Threads beyond a control group's quota would
// spend it early, and then all be suspended while the target waits.
uint64_t processor_allowance(void);

#endif
