/* Prints the size of a reference, which other files of the program may have fixed. */
#include <stdio.h>
#include <tenure.h>

int main(void)
{
    if (tenure_init(NULL))
        printf("%zu\n", tenure_reference_size());
    else
        puts(tenure_error());
    return 0;
}
