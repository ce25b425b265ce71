// `host ASSEMBLY` embeds Mono, holds three objects in the ways that only a host can, and then runs
// the assembly. They are arrays, of Int16 in a registered range, of UInt16 by a strong toggle
// reference and of Single by a weak one.
#include <pthread.h>
#include <stddef.h>

// Mono installs no header for its root and toggle functions, so all are declared here. Domains,
// assemblies, classes, objects and threads are opaque.
enum toggle_status {
    TOGGLE_DROP,
    TOGGLE_STRONG,
    TOGGLE_WEAK
};
void mono_config_parse(const char *file);
void *mono_jit_init(const char *name);
void *mono_domain_assembly_open(void *domain, const char *path);
int mono_jit_exec(void *domain, void *assembly, int argc, char **argv);
void *mono_thread_attach(void *domain);
void mono_thread_detach(void *thread);
void *mono_get_int16_class(void);
void *mono_get_uint16_class(void);
void *mono_get_single_class(void);
void *mono_object_get_class(void *object);
void *mono_class_get_element_class(void *array_class);
void *mono_array_new(void *domain, void *element_class, size_t length);
void mono_gc_toggleref_register_callback(enum toggle_status (*callback)(void *object));
void mono_gc_toggleref_add(void *object, int is_strong);
int mono_gc_register_root(char *start, size_t size, void *descriptor, int source, void *key,
                          const char *label);

enum {
    LENGTH = 1234
};

static void *host_root;

static enum toggle_status judge_toggle(void *object)
{
    void *element = mono_class_get_element_class(mono_object_get_class(object));
    return element == mono_get_uint16_class() ? TOGGLE_STRONG : TOGGLE_WEAK;
}

// On a thread of its own, so that no stack keeps a copy of the pointers.
static void *hold_objects(void *domain)
{
    static const char label[] = "the host's cache";
    void *thread = mono_thread_attach(domain);
    // 4.8 takes the label where later releases take a key.
    mono_gc_register_root((char *)&host_root, sizeof host_root, NULL, 0, (void *)label, label);
    host_root = mono_array_new(domain, mono_get_int16_class(), LENGTH);
    mono_gc_toggleref_register_callback(judge_toggle);
    mono_gc_toggleref_add(mono_array_new(domain, mono_get_uint16_class(), LENGTH), 1);
    mono_gc_toggleref_add(mono_array_new(domain, mono_get_single_class(), LENGTH), 0);
    mono_thread_detach(thread);
    return NULL;
}

int main(int argc, char **argv)
{
    if (argc != 2)
        return 2;
    mono_config_parse(NULL);
    void *domain = mono_jit_init("host");
    void *assembly = mono_domain_assembly_open(domain, argv[1]);
    pthread_t thread;
    if (!assembly || pthread_create(&thread, NULL, hold_objects, domain) != 0)
        return 1;
    pthread_join(thread, NULL);
    return mono_jit_exec(domain, assembly, 1, argv + 1);
}
