#include "inspector/access/process/sockets.h"

#include "inspector/access/process/procfs.h"
#include "support/map.h"
#include "support/text.h"

#include <arpa/inet.h>
#include <stdio.h>
#include <sys/xattr.h>

enum {
    ADDRESS_DIGITS = 8, // of each 32 bits
    LISTENING_FLAG = 1 << 16,
    UNIX_CONNECTED = 3,
};

static const char UNCONNECTED[] = "UNCONNECTED", ESTABLISHED[] = "ESTABLISHED", LISTEN[] = "LISTEN";

// By the kernel's numbers, which UDP uses too.
static const char *const TCP_STATES[] = {NULL,         ESTABLISHED, "SYN_SENT",  "SYN_RECV",
                                         "FIN_WAIT1",  "FIN_WAIT2", "TIME_WAIT", UNCONNECTED,
                                         "CLOSE_WAIT", "LAST_ACK",  LISTEN,      "CLOSING"};

static const struct {
    const char *protocol, *file;
    enum descriptor_kind kind;
} TABLES[] = {
    {"TCP", "net/tcp", DESCRIPTOR_TCP},     {"TCPv6", "net/tcp6", DESCRIPTOR_TCP},
    {"UDP", "net/udp", DESCRIPTOR_UDP},     {"UDPv6", "net/udp6", DESCRIPTOR_UDP},
    {"UNIX*", "net/unix", DESCRIPTOR_UNIX},
};

static char *next_word(char **line)
{
    *line += strspn(*line, " ");
    char *word = strsep(line, " ");
    if (!*line)
        *line = word + strlen(word);
    return word;
}

// "0100007F:1F90" is 127.0.0.1:8080. NULL for port 0.
static const char *endpoint(struct arena *arena, const char *word)
{
    struct in6_addr address = {0};
    size_t count = min_u64(strcspn(word, ":") / ADDRESS_DIGITS, COUNT_OF(address.s6_addr32));
    for (size_t i = 0; i < count; i++, word += ADDRESS_DIGITS) {
        char digits[ADDRESS_DIGITS + 1] = {0};
        memcpy(digits, word, ADDRESS_DIGITS);
        address.s6_addr32[i] = (uint32_t)strtoul(digits, NULL, 16);
    }
    unsigned long port = *word ? strtoul(word + 1, NULL, 16) : 0;
    if (!port)
        return NULL;
    char text[INET6_ADDRSTRLEN];
    if (count > 1 && !IN6_IS_ADDR_V4MAPPED(&address))
        return arena_format(arena, "[%s]:%lu", inet_ntop(AF_INET6, &address, text, sizeof text),
                            port);
    inet_ntop(AF_INET, &address.s6_addr32[count > 1 ? 3 : 0], text, sizeof text);
    return arena_format(arena, "%s:%lu", text, port);
}

// "sl local remote state unsent:unread timer retransmits uid timeout inode"
static void read_internet_line(struct arena *arena, const struct map *by_inode, char *line)
{
    char *words[10];
    for (size_t i = 0; i < COUNT_OF(words); i++)
        words[i] = next_word(&line);
    struct descriptor *socket = map_get_pointer(by_inode, strtoull(words[9], NULL, 10));
    const char *local = socket ? endpoint(arena, words[1]) : NULL;
    if (!local)
        return;
    size_t state = strtoul(words[3], NULL, 16);
    socket->state = state < COUNT_OF(TCP_STATES) ? TCP_STATES[state] : NULL;
    socket->peer = endpoint(arena, words[2]);
    socket->name = socket->peer ? arena_format(arena, "%s -> %s", local, socket->peer) : local;
    char *rest;
    uint32_t unsent = (uint32_t)strtoul(words[4], &rest, 16);
    if (socket->kind == DESCRIPTOR_TCP && socket->peer && *rest) {
        socket->unsent = unsent;
        socket->unread = (uint32_t)strtoul(rest + 1, NULL, 16);
    }
}

// "address references protocol flags type state inode path"
static void read_unix_line(struct arena *arena, const struct map *by_inode, char *line)
{
    char *words[7];
    for (size_t i = 0; i < COUNT_OF(words); i++)
        words[i] = next_word(&line);
    struct descriptor *socket = map_get_pointer(by_inode, strtoull(words[6], NULL, 10));
    // A path with a newline in it can look like another socket's line.
    if (!socket || socket->kind != DESCRIPTOR_UNIX)
        return;
    socket->state = strtoul(words[3], NULL, 16) & LISTENING_FLAG    ? LISTEN
                    : strtoul(words[5], NULL, 16) == UNIX_CONNECTED ? ESTABLISHED
                                                                    : UNCONNECTED;
    if (*line)
        socket->name = text_name(arena, line, strlen(line), 1);
}

static void read_table(pid_t tid, size_t table, struct arena *arena, const struct map *by_inode)
{
    for (struct proc_lines lines = procfs_lines(tid, TABLES[table].file); procfs_next_line(&lines);)
        (TABLES[table].kind == DESCRIPTOR_UNIX ? read_unix_line
                                               : read_internet_line)(arena, by_inode, lines.line);
}

// Returns the table that may have the socket, as a bit. One that was never connected, or was
// reset, is in none.
static unsigned learn_protocol(pid_t tid, struct descriptor *socket)
{
    char name[32], protocol[32] = {0};
    snprintf(name, sizeof name, "fd/%d", socket->fd);
    if (getxattr(procfs_path(tid, name).text, "system.sockprotoname", protocol,
                 sizeof protocol - 1) < 0)
        return 0;
    for (size_t i = 0; i < COUNT_OF(TABLES); i++) {
        if (text_matches(TABLES[i].protocol, protocol)) {
            socket->kind = TABLES[i].kind;
            socket->state = UNCONNECTED;
            return 1U << i;
        }
    }
    return 0;
}

void sockets_describe(pid_t tid, struct arena *arena, descriptor_list *descriptors)
{
    struct map by_inode = {0};
    unsigned tables = 0;
    VECTOR_EACH(socket, descriptors) {
        if (socket->kind == DESCRIPTOR_SOCKET && socket->inode && !socket->has_closed) {
            tables |= learn_protocol(tid, socket);
            map_put_pointer(&by_inode, socket->inode, socket);
        }
    }
    for (size_t i = 0; i < COUNT_OF(TABLES); i++)
        if (tables >> i & 1)
            read_table(tid, i, arena, &by_inode);
    // Several numbers may stand for one socket.
    VECTOR_EACH(socket, descriptors) {
        const struct descriptor *same = map_get_pointer(&by_inode, socket->inode);
        if (same && same != socket && socket->kind >= DESCRIPTOR_SOCKET && !socket->has_closed) {
            int32_t fd = socket->fd;
            *socket = *same;
            socket->fd = fd;
        }
    }
    map_free(&by_inode);
}
