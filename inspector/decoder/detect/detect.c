// Finds out which collector a target has. This is the only file that names them all.
#include "inspector/decoder/detect/detect.h"

#include "inspector/decoder/errors.h"
#include "inspector/decoder/mono/decoder/mono_decoder.h"
#include "inspector/decoder/tenure/tenure_decoder.h"
#include "inspector/snapshot/snapshot_decoder.h"

static decoder_constructor *const CONSTRUCTORS[] = {
    snapshot_decoder_create,
    tenure_decoder_create,
    mono_decoder_create,
};

static void release_base(const struct decoder *base)
{
    reader_deinit(base->reader);
    free(base->reader);
    symbols_destroy(base->symbols);
}

static void explain_no_collector(const struct decoder *base, const struct error *skipped,
                                 struct error *error)
{
    struct target *target = base->target;
    const char *program = target_program(target);
    const struct module *il2cpp = symbols_module_with_function(base->symbols, "il2cpp_init");
    if (il2cpp) {
        error_raise(error, ERROR_IL2CPP,
                    "%s is a game that Unity compiled with IL2CPP, which pinspect cannot read",
                    module_path(il2cpp));
    } else if (skipped->cause[0]) {
        error_raise(error, skipped->kind, "found no known collector, and %s", skipped->cause);
    } else if (target_damage(target)) {
        error_raise(error, ERROR_CORE_INCOMPLETE, "found no known collector");
    } else {
        error_raise(error, ERROR_NO_COLLECTOR, "found no known collector in %s",
                    program ? program : "the target");
    }
}

struct decoder *decoder_open(struct target *target, const struct symbols_options *options,
                             struct error *error)
{
    struct symbols_options rooted = *options;
    if (!rooted.root)
        rooted.root = target_root(target);
    struct decoder base = {
        .target = target,
        .arch = target_arch(target),
        .symbols = symbols_create(&rooted),
        .reader = memory_new(1, sizeof *base.reader),
    };
    reader_init(base.reader, target);
    struct error skipped = {0};
    target_report_modules(target, base.symbols, &skipped);

    *error = (struct error){0};
    for (size_t i = 0; i < COUNT_OF(CONSTRUCTORS) && !error->cause[0]; i++) {
        struct decoder *decoder = CONSTRUCTORS[i](&base, error);
        if (decoder)
            return decoder;
    }
    if (!error->cause[0])
        explain_no_collector(&base, &skipped, error);
    release_base(&base);
    return NULL;
}

void decoder_close(struct decoder *decoder)
{
    if (!decoder)
        return;
    struct decoder base = *decoder;
    decoder->operations->destroy(decoder);
    release_base(&base);
}
