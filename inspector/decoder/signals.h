// Crashes, as far as the kernel shows them.
#ifndef INSPECTOR_DECODER_SIGNALS_H
#define INSPECTOR_DECODER_SIGNALS_H

#include "inspector/model/decoder.h"

// The signal that ended the process, if this thread took it; otherwise no signal.
struct first_signal decoder_fatal_fault(struct decoder *decoder,
                                        const struct target_thread *thread);

// What the siginfo_t at `info` tells of a signal that interrupted code whose stack pointer was
// `sp`. No signal unless it is one that crashes a program. `frame` is left to the caller.
struct first_signal decoder_read_fault(struct decoder *decoder, address_t info, address_t sp);

#endif
