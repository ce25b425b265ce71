#include "target-runtime/examples/lisp/lisp.h"

#include <string.h>

int main(int argc, char **argv)
{
    bool is_traceable = argc > 1 && strcmp(argv[1], "--allow-tracing") == 0;
    if (argc != 2 + is_traceable || argv[argc - 1][0] == '-') {
        fprintf(stderr, "usage: %s [--allow-tracing] PROGRAM.lisp\n", argv[0]);
        return 2;
    }
    if (is_traceable)
        allow_tracing();
    thread = start_heap(TENURE_RECORD_PROMOTIONS | TENURE_RECORD_SITES | TENURE_RECORD_TRACE);
    define_classes();
    define_coroutine_class();
    create_symbol_table();
    tenure_method *top_level = tenure_define_method("top level");
    require(top_level);

    open_program(argv[argc - 1]);
    tenure_method_enter(thread, top_level);
    for (void *expression; read_expression(&expression);)
        run(compile(expression, NULL), NULL);
    tenure_method_exit(thread, top_level);
    tenure_detach(thread);
    tenure_shutdown();
    free_globals();
    return 0;
}
