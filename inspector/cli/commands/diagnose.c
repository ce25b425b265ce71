#include "inspector/cli/commands.h"
#include "inspector/cli/findings/looks.h"
#include "inspector/cli/findings/show.h"
#include "inspector/cli/live.h"

static bool run_diagnose(struct call *call)
{
    struct diagnosis diagnosis;
    bool succeeded = call_diagnose(call, &diagnosis);
    if (succeeded)
        show_diagnosis(call, &diagnosis);
    diagnosis_free(&diagnosis);
    return succeeded;
}

const struct command DIAGNOSE_COMMAND = {
    .name = "diagnose",
    .options = {{"seconds", "N", "Look again after N seconds, to see what grows", .least = 1,
                 .most = MAX_SECONDS},
                {"baseline", "FILE", .help = "An earlier snapshot or core, to see what has grown"}},
    .summary = "what is wrong, and its culprit",
    .example = "diagnose",
    .run = run_diagnose,
    .shows_lines = true,
};
