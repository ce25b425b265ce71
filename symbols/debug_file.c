// Finding separate debug files. libdwfl's own search knows no container roots, goes to the network
// unasked, and cannot say where it looked.
#include "symbols/errors.h"
#include "symbols/module.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <fts.h>
#include <unistd.h>
#include <zlib.h>

#define DEBUG_DIRECTORY "/usr/lib/debug"

struct search {
    struct module *module;
    struct build_id id;  // wanted; without one, `crc` decides
    bool id_is_checksum; // that of a .debug_sup section, rather than a build ID
    const char *link;
    GElf_Word crc;
    text_buffer *searched;
    int fd;
    const char *path;
};

static uint32_t crc_of_file(int fd)
{
    unsigned char bytes[1 << 16];
    uLong crc = crc32(0, NULL, 0);
    size_t count;
    for (uint64_t offset = 0; (count = file_read(fd, offset, bytes, sizeof bytes)); offset += count)
        crc = crc32(crc, bytes, (uInt)count);
    return (uint32_t)crc;
}

static bool same_code_layout(Elf *a, Elf *b)
{
    GElf_Shdr first, second;
    Elf_Scn *text = section_named(a, ".text");
    return text && gelf_getshdr(text, &first) &&
           gelf_getshdr(elf_getscn(b, elf_ndxscn(text)), &second) &&
           first.sh_addr == second.sh_addr && first.sh_size == second.sh_size;
}

// How a file names the one that dwz moved its shared entries to.
struct dwz_link {
    const char *name; // NULL if there is none
    struct build_id id;
};

// DWARF 5's form, which the shared file has too: a version, a flag, the name, then a checksum after
// its length.
static struct dwz_link read_debug_sup(Elf *elf)
{
    enum {
        NAME_OFFSET = 3
    };
    Elf_Data *data = elf_getdata(section_named(elf, ".debug_sup"), NULL);
    if (!data || !data->d_buf || data->d_size <= NAME_OFFSET)
        return (struct dwz_link){0};
    const char *name = (const char *)data->d_buf + NAME_OFFSET;
    size_t left = data->d_size - NAME_OFFSET, length = strnlen(name, left);
    if (length + 2 > left)
        return (struct dwz_link){0};
    size_t size = min_u64((uint8_t)name[length + 1], left - length - 2);
    return (struct dwz_link){name, build_id_from_bytes(name + length + 2, size)};
}

// NULL if the file is the wanted one.
static const char *objection_to(const struct search *search, int fd)
{
    Elf *elf = file_open_elf(fd);
    bool matches;
    if (search->id_is_checksum)
        matches = strcmp(read_debug_sup(elf).id.hex, search->id.hex) == 0;
    else if (search->id.hex[0])
        matches = strcmp(build_id_of_elf(elf).hex, search->id.hex) == 0;
    else if (search->link)
        matches = crc_of_file(fd) == search->crc;
    else
        matches = same_code_layout(search->module->elf, elf);
    const char *objection = NULL;
    if (!matches)
        objection = "from another build";
    else if (!section_named(elf, ".debug_info") && !section_named(elf, ".zdebug_info") &&
             !section_named(elf, ".debug_str"))
        objection = "has no DWARF";
    elf_end(elf);
    return objection;
}

static bool try_path(struct search *search, const char *root, const char *path)
{
    const char *shown =
        arena_format(&search->module->symbols->arena, "%s%s", root ? root : "", path);
    int fd = file_open_regular(root, path);
    const char *objection = NULL;
    if (fd >= 0)
        objection = objection_to(search, fd);
    else if (errno != ENOENT && errno != ENOTDIR)
        objection = strerror(errno);
    if (fd >= 0 && !objection) {
        search->fd = fd;
        search->path = shown;
        return true;
    }
    if (fd >= 0)
        close(fd);
    text_format(search->searched, "%s%s", search->searched->count ? ", " : "", shown);
    if (objection)
        text_format(search->searched, " (%s)", objection);
    return false;
}

static bool try_build_id(struct search *search, const char *root)
{
    const char *hex = search->id.hex;
    return hex[0] &&
           try_path(search, root,
                    arena_format(&search->module->symbols->arena,
                                 DEBUG_DIRECTORY "/.build-id/%.2s/%s.debug", hex, hex + 2));
}

// `name`, looked for in `prefix`, then the directory of `neighbour`, then `infix`.
static bool try_beside(struct search *search, const char *root, const char *prefix,
                       const char *neighbour, const char *infix, const char *name)
{
    const char *slash = strrchr(neighbour, '/');
    int length = slash ? (int)(slash + 1 - neighbour) : 0;
    const char *path = arena_format(&search->module->symbols->arena, "%s%.*s%s%s", prefix, length,
                                    neighbour, infix, name);
    return strcmp(path, search->module->path) != 0 && try_path(search, root, path);
}

static bool try_link(struct search *search, const char *root, const char *file)
{
    const char *link = search->link;
    // With /usr merged, the kernel says /usr/lib where the package says /lib.
    const char *unmerged =
        strncmp(file, "/usr/lib", strlen("/usr/lib")) ? NULL : file + strlen("/usr");
    return link && (try_beside(search, root, DEBUG_DIRECTORY, file, "", link) ||
                    (unmerged && try_beside(search, root, DEBUG_DIRECTORY, unmerged, "", link)) ||
                    try_beside(search, root, "", file, "", link) ||
                    try_beside(search, root, "", file, ".debug/", link));
}

static struct search search_for(struct module *module, text_buffer *searched)
{
    struct search search = {module, build_id_of_elf(module->elf), .searched = searched, .fd = -1};
    search.link = dwelf_elf_gnu_debuglink(module->elf, &search.crc);
    return search;
}

static bool offer(struct module *module, int fd, const char *path)
{
    if (module->offered_fd >= 0)
        close(module->offered_fd);
    module->offered_fd = fd;
    module->debug_path = path;
    module->has_debug_file = true;
    return true;
}

bool debug_file_find(struct module *module, text_buffer *searched)
{
    if (module->has_debug_file)
        return true;
    const char *root = module->symbols->options.root;
    bool was_moved = !root && strncmp(module->local_path, module->path, strlen(module->path)) != 0;
    struct search search = search_for(module, searched);
    bool found = (root && (try_build_id(&search, root) || try_link(&search, root, module->path))) ||
                 try_build_id(&search, NULL) || try_link(&search, NULL, module->path) ||
                 (was_moved && try_link(&search, NULL, module->local_path));
    return found && offer(module, search.fd, search.path);
}

static bool was_rejected(const struct search *search, const char *path)
{
    return strstr(text_string(search->searched),
                  arena_format(&search->module->symbols->arena, ", %s (", path));
}

static bool try_namesakes(struct search *search, const char *root)
{
    char *top = memory_format("%s" DEBUG_DIRECTORY, root ? root : "");
    char *tops[] = {top, NULL};
    FTS *tree =
        or_exhausted(fts_open(tops, FTS_COMFOLLOW | FTS_PHYSICAL | FTS_NOCHDIR | FTS_NOSTAT, NULL));
    bool found = false;
    for (FTSENT *entry; tree && !found && (entry = or_exhausted(fts_read(tree)));) {
        if (strcmp(entry->fts_name, ".build-id") == 0)
            fts_set(tree, entry, FTS_SKIP);
        else if (strcmp(entry->fts_name, search->link) == 0 &&
                 !was_rejected(search, entry->fts_path))
            found = try_path(search, root, entry->fts_path + (root ? strlen(root) : 0));
    }
    if (tree)
        fts_close(tree);
    if (!found)
        text_format(search->searched, ", the rest of %s", top);
    free(top);
    return found;
}

bool debug_file_find_anywhere(struct module *module, text_buffer *searched)
{
    const char *root = module->symbols->options.root;
    struct search search = search_for(module, searched);
    return search.link &&
           ((root && try_namesakes(&search, root)) || try_namesakes(&search, NULL)) &&
           offer(module, search.fd, search.path);
}

bool debug_file_use(struct module *module, const char *path, struct error *error)
{
    int fd = file_open_regular(NULL, path);
    if (fd < 0) {
        return error_raise(error, ERROR_CANNOT_OPEN_DEBUG_FILE, "cannot open the debug file %s: %s",
                           path, strerror(errno));
    }
    struct search search = search_for(module, NULL);
    const char *objection = objection_to(&search, fd);
    if (!objection)
        return offer(module, fd, path);
    struct build_id id = build_id_of_file(fd);
    close(fd);
    return error_raise(error, ERROR_WRONG_DEBUG_FILE,
                       "the debug file %s (%s; build ID %s) does not match %s (build ID %s)", path,
                       objection, build_id_text(&id), module->path, build_id_text(&search.id));
}

// libdwfl's own search ends with the servers, if libdebuginfod is installed. Once it has the
// module's DWARF, it asks them for the dwz file instead.
static bool try_debuginfod(struct search *search)
{
    struct module *module = search->module;
    if (!module->symbols->options.use_debuginfod)
        return false;
    const char *servers = getenv("DEBUGINFOD_URLS");
    text_format(search->searched, "%sdebuginfod (%s)", search->searched->count ? ", " : "",
                servers && *servers ? servers : "DEBUGINFOD_URLS is not set");
    char *path = NULL;
    int fd = dwfl_standard_find_debuginfo(module->handle, NULL, module->path, module->range.start,
                                          module->path, NULL, 0, &path);
    free(path);
    if (fd >= 0 && !objection_to(search, fd)) {
        search->fd = fd;
        return true;
    }
    if (fd >= 0)
        close(fd);
    return false;
}

bool debug_file_fetch(struct module *module, text_buffer *searched)
{
    struct search search = search_for(module, searched);
    return try_debuginfod(&search) && offer(module, search.fd, "the file from debuginfod");
}

int debug_file_hand_over(Dwfl_Module *handle, void **user_data, const char *name, Dwarf_Addr base,
                         const char *file_name, const char *link, GElf_Word crc, char **found)
{
    (void)handle, (void)name, (void)base, (void)file_name, (void)link, (void)crc, (void)found;
    struct module *module = *user_data;
    int fd = module->offered_fd;
    module->offered_fd = -1;
    if (errno != ENOMEM) // for or_exhausted, around the call that led here
        errno = 0;
    return fd;
}

static bool find_alt(struct search *search, const char *name)
{
    struct module *module = search->module;
    const char *root = module->symbols->options.root;
    const char *neighbour = module->has_debug_file ? module->debug_path : module->local_path;
    if (root && (try_build_id(search, root) || (name[0] == '/' && try_path(search, root, name))))
        return true;
    if (try_build_id(search, NULL))
        return true;
    if (name[0] != '/')
        return try_beside(search, NULL, "", neighbour, "", name);
    return try_path(search, NULL, name) ||
           try_beside(search, NULL, "", neighbour, "", strrchr(name, '/') + 1);
}

bool debug_file_attach_alt(struct module *module, Dwarf *dwarf, struct error *error)
{
    struct dwz_link link = read_debug_sup(dwarf_getelf(dwarf));
    bool is_standard = link.name;
    const void *id;
    ssize_t id_size = is_standard ? 0 : dwelf_dwarf_gnu_debugaltlink(dwarf, &link.name, &id);
    if (id_size > 0)
        link.id = build_id_from_bytes(id, (size_t)id_size);
    if ((!is_standard && id_size <= 0) || module->alt_dwarf)
        return true;
    text_buffer searched = {0};
    struct search search = {module, link.id, is_standard, .searched = &searched};
    // Servers index files by build ID, which a DWARF 5 supplementary file does not have.
    if (find_alt(&search, link.name) || (!is_standard && try_debuginfod(&search))) {
        module->alt_fd = search.fd;
        module->alt_dwarf = or_exhausted(dwarf_begin(search.fd, DWARF_C_READ));
    }
    if (module->alt_dwarf) {
        dwarf_setalt(dwarf, module->alt_dwarf);
    } else {
        error_raise(error, ERROR_NO_DWZ_FILE,
                    "the debug information of %s needs the dwz file %s (%s %s); searched %s",
                    module->path, link.name, is_standard ? "checksum" : "build ID", search.id.hex,
                    text_string(&searched));
    }
    vector_free(&searched);
    return module->alt_dwarf;
}
