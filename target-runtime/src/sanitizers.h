/* The interfaces of compilers' run-time libraries. Each is NULL unless the host links with it. */
#ifndef TENURE_SANITIZERS_H
#define TENURE_SANITIZERS_H

#include <stddef.h>

#define OPTIONAL(symbol) __asm__(#symbol) __attribute__((weak, visibility("default")))

/* AddressSanitizer moves locals to a fake stack, to catch their use after a return. */
void *asan_fake_stack(void) OPTIONAL(__asan_get_current_fake_stack);
void *asan_find_fake_frame(void *fake_stack, void *address, void **start, void **end)
    OPTIONAL(__asan_addr_is_in_fake_stack);

void asan_poison(const void *start, size_t size) OPTIONAL(__asan_poison_memory_region);
void asan_unpoison(const void *start, size_t size) OPTIONAL(__asan_unpoison_memory_region);
void asan_on_report(void (*after)(const char *report)) OPTIONAL(__asan_set_error_report_callback);
void *asan_report_address(void) OPTIONAL(__asan_get_report_address);

/* LeakSanitizer looks for pointers in memory from mmap only if it is told to. */
void lsan_add_region(const void *start, size_t size) OPTIONAL(__lsan_register_root_region);
void lsan_remove_region(const void *start, size_t size) OPTIONAL(__lsan_unregister_root_region);

/* SafeStack keeps arrays, and locals whose address is taken, on a second stack. */
void *unsafe_stack_pointer(void) OPTIONAL(__get_unsafe_stack_ptr);
void *unsafe_stack_end(void) OPTIONAL(__get_unsafe_stack_top);

#endif
