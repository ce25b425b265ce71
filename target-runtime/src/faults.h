/* Looks at each SIGSEGV before the host's own handler does. */
#ifndef TENURE_FAULTS_H
#define TENURE_FAULTS_H

#include <stdint.h>

/*
 * If `examine` returns, the signal goes on to whatever would have had it. Calling this again gets
 * ahead of a handler that the host has installed since.
 */
void tenure_faults_catch(void (*examine)(uintptr_t address));
void tenure_faults_release(void);

#endif
