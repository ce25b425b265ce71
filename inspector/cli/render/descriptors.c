#include "inspector/cli/render/descriptors.h"

const char *keeper_in_words(const struct keeper *keeper)
{
    return keeper->holder       ? keeper->holder
           : keeper->class_name ? "(unreachable, never disposed)"
                                : "";
}

static struct cell holder_cell(const void *row, struct cell_context *context)
{
    (void)context;
    return (struct cell){.text = keeper_in_words(&((const struct descriptor_group *)row)->keeper)};
}

static struct cell reachable_cell(const void *row, struct cell_context *context)
{
    (void)context;
    const struct keeper *keeper = &((const struct descriptor_group *)row)->keeper;
    return (struct cell){keeper->is_reachable, .is_absent = !keeper->class_name};
}

const struct column DESCRIPTOR_GROUP_COLUMNS[] = {
    {"count", "Count", UNIT_COUNT, MEMBER(struct descriptor_group, count)},
    {"kind", "Kind", UNIT_TEXT, MEMBER(struct descriptor_group, kind),
     .name_of = descriptor_kind_name},
    {"state", "State", UNIT_TEXT, MEMBER(struct descriptor_group, state)},
    {"class", "Class", UNIT_TEXT, MEMBER(struct descriptor_group, keeper.class_name)},
    {"reachable", NULL, UNIT_FLAG, .compute = reachable_cell},
    {"holder", NULL, UNIT_TEXT, MEMBER(struct descriptor_group, keeper.holder)},
    {"field", NULL, UNIT_TEXT, MEMBER(struct descriptor_group, keeper.field)},
    {"wrapper", NULL, UNIT_TEXT, MEMBER(struct descriptor_group, keeper.wrapper)},
    {NULL, "Held by", UNIT_TEXT, .compute = holder_cell},
    {0},
};

const char *likeness_in_words(enum likeness likeness)
{
    static const char *const WORDS[] = {
        [LIKE_NONE] = "",        [LIKE_NAME] = "for",
        [LIKE_PEER] = "to",      [LIKE_LOCAL_ADDRESS] = "at",
        [LIKE_DIRECTORY] = "in",
    };
    return WORDS[likeness];
}

void append_descriptor_group(text_buffer *text, const struct descriptor_group *group)
{
    static const char *const NOUNS[DESCRIPTOR_KIND_COUNT] = {
        [DESCRIPTOR_OTHER] = "other descriptor",
        [DESCRIPTOR_FILE] = "file",
        [DESCRIPTOR_DEVICE] = "device",
        [DESCRIPTOR_PIPE] = "pipe",
        [DESCRIPTOR_INOTIFY] = "inotify instance",
        [DESCRIPTOR_SOCKET] = "socket",
        [DESCRIPTOR_TCP] = "TCP socket",
        [DESCRIPTOR_UDP] = "UDP socket",
        [DESCRIPTOR_UNIX] = "Unix socket",
    };
    const struct keeper *keeper = &group->keeper;
    text_format(text, "%s %s%s", label_count(group->count).text, NOUNS[group->kind],
                group->count == 1 ? "" : "s");
    if (group->state)
        text_format(text, group->kind >= DESCRIPTOR_SOCKET ? " in %s" : " (%s)", group->state);
    if (keeper->holder)
        text_format(text, ", held by %s", keeper->holder);
    else if (keeper->class_name)
        text_format(text, ", whose %s %s unreachable and never disposed", keeper->class_name,
                    group->count == 1 ? "is" : "objects are");
    else
        text_format(text, " that no managed object owns");
}
