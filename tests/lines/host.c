// A libtenure host that waits at the lines that are marked.
#include <tenure.h>

#include <stdio.h>
#include <unistd.h>

__attribute__((noinline)) static int wait_for_input(void)
{
    char byte;
    return (int)read(0, &byte, 1) + 1; // wait_for_input
}

__attribute__((noinline)) static int hold(tenure_thread *thread)
{
    const tenure_class *class =
        tenure_define_class(&(tenure_class_spec){.name = "Held", .size = 64});
    void *volatile held = tenure_alloc(thread, class);
    puts("ready");
    fflush(stdout);
    int result = wait_for_input(); // hold
    return result + (held != NULL);
}

int main(void)
{
    tenure_init(NULL);
    return hold(tenure_attach("main")) > 9; // main
}
