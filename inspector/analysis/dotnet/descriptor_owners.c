#include "inspector/analysis/dotnet/descriptor_owners.h"

enum {
    HANDLE_IS_CLOSED = 1, // in SafeHandle._state; it keeps its number, which is soon used again
};

// Other SafeHandles hold pointers, or small numbers that are no descriptors.
static const struct owner_class {
    const char *pattern;
    enum descriptor_kind kind;
    const char *handle; // the field that has its SafeHandle; NULL if it is one
} OWNERS[] = {
    {"System.IO.FileStream", DESCRIPTOR_FILE, "safeHandle"},
    {"System.Net.Sockets.Socket", DESCRIPTOR_SOCKET, "m_Handle|safe_handle"},
    {"System.IO.Pipes.PipeStream", DESCRIPTOR_PIPE, "_handle|handle"},
    {"System.IO.*FileSystemWatcher.RunningInstance", DESCRIPTOR_INOTIFY, "_inotifyHandle"},
    {"Microsoft.Win32.SafeHandles.SafeFileHandle", DESCRIPTOR_FILE, NULL},
    {"Microsoft.Win32.SafeHandles.SafePipeHandle", DESCRIPTOR_PIPE, NULL},
    {"System.Net.Sockets.SafeSocketHandle", DESCRIPTOR_SOCKET, NULL},
};

static const struct owner_class *class_of(struct heap *heap, struct heap_type *type)
{
    for (size_t i = 0; type->layout.shape == SHAPE_PLAIN && i < COUNT_OF(OWNERS); i++)
        if (type_is_a(heap, type, OWNERS[i].pattern))
            return &OWNERS[i];
    return NULL;
}

static bool is_owner(struct heap *heap, struct heap_type *type)
{
    return class_of(heap, type);
}

// Negative if it has none open. A disposed FileStream has no access, whatever its handle says.
static int64_t open_number(struct values *values, struct value object,
                           const struct owner_class *class)
{
    struct value handle = class->handle ? value_field(values, object, class->handle) : object;
    if ((value_field_integer(values, handle, "_state", HANDLE_IS_CLOSED) & HANDLE_IS_CLOSED) ||
        (class->handle
             ? class->kind == DESCRIPTOR_FILE && !value_field_integer(values, object, "access", 1)
             : !value_field_integer(values, handle, "_ownsHandle", 0)))
        return -1;
    return value_field_integer(values, handle, "handle", -1);
}

static bool is_watcher_or_link(struct heap *heap, struct heap_type *type)
{
    return type_is_a(heap, type, "System.IO.FileSystemWatcher") ||
           text_matches("*Dictionary.Node<System.Object,System.IO.CoreFX.FileSystemWatcher>",
                        type->name);
}

// The program's FileSystemWatcher has a token, and the library has a dictionary from that to an
// inner watcher. This maps each inner watcher to its token, and each token to its watcher.
static struct map link_watchers(const struct graph *graph, struct values *values)
{
    struct map links = {0};
    instance_list nodes = instances_find(graph, is_watcher_or_link);
    VECTOR_EACH(node, &nodes) {
        struct value object = instance_value(graph, values, *node);
        struct value token = value_field(values, object, "watcher_handle");
        struct value inner = value_field(values, object, "_value|m_value");
        if (token.form == FORM_OBJECT)
            *map_at(&links, token.object.address) = object.object.address;
        else if (inner.form == FORM_OBJECT)
            *map_at(&links, inner.object.address) =
                value_field(values, object, "_key|m_key").object.address;
    }
    vector_free(&nodes);
    return links;
}

static void pass_to_watchers(const struct graph *graph, struct values *values,
                             descriptor_claim_list *claims)
{
    struct map links = {0};
    bool is_linked = false;
    VECTOR_EACH(claim, claims) {
        if (claim->kind != DESCRIPTOR_INOTIFY)
            continue;
        if (!is_linked)
            links = link_watchers(graph, values);
        is_linked = true;
        struct value reader = instance_value(graph, values, claim->node);
        int64_t weak = value_field_integer(values, reader, "_weakWatcher.handle.handle", 0);
        address_t token = *map_at(&links, value_of_handle(values, weak).object.address);
        node_t watcher = token ? graph_node(graph, *map_at(&links, token)) : NO_NODE;
        claim->node = watcher == NO_NODE ? claim->node : watcher;
    }
    map_free(&links);
}

descriptor_claim_list descriptor_claims_find(const struct graph *graph, struct values *values)
{
    descriptor_claim_list claims = {0};
    struct map class_by_type = {0};
    instance_list nodes = instances_find(graph, is_owner);
    VECTOR_EACH(node, &nodes) {
        const struct owner_class *class =
            map_get_pointer(&class_by_type, graph_type_index(graph, *node));
        if (!class) {
            class = class_of(graph->heap, graph_type(graph, *node));
            map_put_pointer(&class_by_type, graph_type_index(graph, *node), class);
        }
        struct value object = instance_value(graph, values, *node);
        int64_t fd = open_number(values, object, class);
        if (fd < 0 || fd > INT32_MAX)
            continue;
        struct descriptor_claim claim = {(int32_t)fd, *node, CLAIM_OWNS, class->kind};
        if (!class->handle)
            claim.strength = CLAIM_HANDLE;
        else if (class->kind == DESCRIPTOR_FILE && !value_field_integer(values, object, "owner", 1))
            claim.strength = CLAIM_BORROWS;
        vector_push(&claims, claim);
    }
    pass_to_watchers(graph, values, &claims);
    vector_free(&nodes);
    map_free(&class_by_type);
    return claims;
}

bool claim_fits(const struct descriptor_claim *claim, const struct descriptor *descriptor)
{
    return claim->kind != DESCRIPTOR_SOCKET || descriptor->kind >= DESCRIPTOR_SOCKET;
}

const char *owner_path(struct values *values, struct value owner, struct arena *arena)
{
    text_buffer text = {0};
    if (value_is_a(values, owner, OWNERS[0].pattern))
        value_append_string(values, value_field(values, owner, "name"), MAX_NAME_LENGTH, &text);
    const char *path = text.count && strcmp(text.items, "[Unknown]") != 0
                           ? text_name(arena, text.items, text.count, 1)
                           : NULL;
    vector_free(&text);
    return path;
}
