#include "target-runtime/examples/docstore/store.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum {
    INDEX_BUCKETS = 1 << 15
};

struct scalar {
    tenure_object header;
    union {
        double number;
        bool truth;
    };
};

struct member {
    tenure_ref key, value;
};

// A JSON object.
struct record {
    tenure_array header;
    tenure_ref revision;
    struct member members[];
};

struct revision {
    tenure_object header;
    uint64_t number;
    tenure_ref replaced;
};

struct document {
    tenure_object header;
    tenure_ref path, content, next;
};

struct term {
    tenure_object header;
    tenure_ref text, postings, next;
};

static const tenure_class *number_class, *boolean_class, *list_class, *record_class;
static const tenure_class *revision_class, *document_class, *term_class, *posting_class;

// The two roots and the totals are under the lock.
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct document *documents;
static void *buckets;
static struct store_totals totals;

static void define_value_classes(void)
{
    static const tenure_field member_fields[] = {
        TENURE_FIELD(struct member, key, TENURE_REFERENCE),
        TENURE_FIELD(struct member, value, TENURE_REFERENCE),
    };
    number_class = define_class((tenure_class_spec){
        "Number", LAYOUT(struct scalar, TENURE_FIELD(struct scalar, number, TENURE_DOUBLE))});
    boolean_class = define_class((tenure_class_spec){
        "Boolean", LAYOUT(struct scalar, TENURE_FIELD(struct scalar, truth, TENURE_BOOL))});
    list_class =
        define_class((tenure_class_spec){.name = "List", .element_type = TENURE_REFERENCE});
    record_class = define_class((tenure_class_spec){
        .name = "Record",
        LAYOUT(struct record, TENURE_FIELD(struct record, revision, TENURE_REFERENCE)),
        .element_type = TENURE_STRUCT,
        .element_size = sizeof(struct member),
        .element_fields = member_fields,
        .element_field_count = COUNT_OF(member_fields),
        .element_named_by = "key", // pinspect then says `.author` for `[2].value`
    });
}

static void define_store_classes(void)
{
    revision_class = define_class((tenure_class_spec){
        "Revision", LAYOUT(struct revision, TENURE_FIELD(struct revision, number, TENURE_UINT64),
                           TENURE_FIELD(struct revision, replaced, TENURE_REFERENCE))});
    document_class = define_class((tenure_class_spec){
        "Document", LAYOUT(struct document, TENURE_FIELD(struct document, path, TENURE_REFERENCE),
                           TENURE_FIELD(struct document, content, TENURE_REFERENCE),
                           TENURE_FIELD(struct document, next, TENURE_REFERENCE))});
    term_class = define_class((tenure_class_spec){
        "Term", LAYOUT(struct term, TENURE_FIELD(struct term, text, TENURE_REFERENCE),
                       TENURE_FIELD(struct term, postings, TENURE_REFERENCE),
                       TENURE_FIELD(struct term, next, TENURE_REFERENCE))});
    posting_class = define_class((tenure_class_spec){
        "Posting", LAYOUT(struct posting, TENURE_FIELD(struct posting, record, TENURE_REFERENCE),
                          TENURE_FIELD(struct posting, next, TENURE_REFERENCE))});
}

void store_create(tenure_thread *thread)
{
    define_value_classes();
    define_store_classes();
    require(tenure_add_root("Store.documents", &documents));
    require(tenure_add_root("Store.index", &buckets));
    const tenure_class *index_class =
        define_class((tenure_class_spec){.name = "Index", .element_type = TENURE_REFERENCE});
    buckets = new_array(thread, index_class, INDEX_BUCKETS);
}

static void *lock_mutex(void *mutex)
{
    pthread_mutex_lock(mutex);
    return NULL;
}

// The holder may collect, so those who wait must not hold the collection up.
static void lock_store(tenure_thread *thread)
{
    tenure_call_blocking(thread, lock_mutex, &lock);
}

static bool is_text(const void *value)
{
    return value && tenure_is(value, text_class);
}

static struct posting *new_posting(tenure_thread *thread, void *record, struct posting *next)
{
    struct posting *posting = new_object(thread, posting_class);
    tenure_store(&posting->record, record);
    tenure_store(&posting->next, next);
    return posting;
}

static void *bucket_of(const char *bytes, size_t length)
{
    return tenure_slot(buckets, hash_bytes(bytes, length) % INDEX_BUCKETS);
}

static struct term *find_term(const char *bytes, size_t length)
{
    struct term *term = tenure_load(bucket_of(bytes, length));
    while (term && !text_equals(tenure_load(&term->text), bytes, length))
        term = tenure_load(&term->next);
    return term;
}

static void index_text(tenure_thread *thread, void *text, struct record *record)
{
    struct term *term = find_term(tenure_elements(text), tenure_length(text));
    if (!term) {
        term = new_object(thread, term_class);
        void *bucket = bucket_of(tenure_elements(text), tenure_length(text));
        tenure_store(&term->text, text);
        tenure_store(&term->next, tenure_load(bucket));
        tenure_store(bucket, term);
        totals.terms++;
    }
    struct posting *latest = tenure_load(&term->postings);
    if (!latest || tenure_load(&latest->record) != record)
        tenure_store(&term->postings, new_posting(thread, record, latest));
}

static void index_record(tenure_thread *thread, struct record *record)
{
    for (size_t i = 0; i < tenure_length(record); i++) {
        void *value = tenure_load(&record->members[i].value);
        if (is_text(value))
            index_text(thread, value, record);
    }
    totals.records++;
}

static void *import(tenure_thread *thread, json_t *json, struct posting **records);

static struct record *import_record(tenure_thread *thread, json_t *json, struct posting **records)
{
    struct record *record = new_array(thread, record_class, json_object_size(json));
    size_t i = 0;
    for (void *at = json_object_iter(json); at; at = json_object_iter_next(json, at), i++) {
        const char *key = json_object_iter_key(at);
        void *text = new_text(thread, key, strlen(key));
        void *value = import(thread, json_object_iter_value(at), records);
        tenure_store(&record->members[i].key, text);
        tenure_store(&record->members[i].value, value);
    }
    *records = new_posting(thread, record, *records);
    return record;
}

static void *import_list(tenure_thread *thread, json_t *json, struct posting **records)
{
    void *list = new_array(thread, list_class, json_array_size(json));
    for (size_t i = 0; i < json_array_size(json); i++) {
        void *value = import(thread, json_array_get(json, i), records);
        tenure_store(tenure_slot(list, i), value);
    }
    return list;
}

// The parser limits the nesting, and with it this recursion.
static void *import(tenure_thread *thread, json_t *json, struct posting **records)
{
    if (json_is_object(json))
        return import_record(thread, json, records);
    if (json_is_array(json))
        return import_list(thread, json, records);
    if (json_is_string(json))
        return new_text(thread, json_string_value(json), json_string_length(json));
    if (json_is_null(json))
        return NULL;
    struct scalar *scalar = new_object(thread, json_is_number(json) ? number_class : boolean_class);
    if (json_is_number(json))
        scalar->number = json_number_value(json);
    else
        scalar->truth = json_is_true(json);
    return scalar;
}

struct posting *store_add(tenure_thread *thread, const char *path, json_t *json,
                          struct posting *records)
{
    struct posting *earlier = records;
    struct document *document = new_object(thread, document_class);
    tenure_store(&document->path, new_text(thread, path, strlen(path)));
    tenure_store(&document->content, import(thread, json, &records));

    lock_store(thread);
    for (struct posting *each = records; each != earlier; each = tenure_load(&each->next))
        index_record(thread, tenure_load(&each->record));
    tenure_store(&document->next, documents);
    documents = document;
    totals.documents++;
    pthread_mutex_unlock(&lock);
    return records;
}

void store_edit(tenure_thread *thread, void *record)
{
    struct record *edited = record;
    struct revision *revision = new_object(thread, revision_class);
    lock_store(thread);
    revision->number = ++totals.edits;
    for (size_t i = 0; i < tenure_length(edited); i++) {
        void *old = tenure_load(&edited->members[i].value);
        if (!is_text(old))
            continue;
        tenure_store(&revision->replaced, old);
        tenure_store(&edited->members[i].value,
                     new_text(thread, tenure_elements(old), tenure_length(old)));
        break;
    }
    tenure_store(&edited->revision, revision);
    pthread_mutex_unlock(&lock);
}

// As JSON, so that a file's control characters never reach a terminal.
static void print_texts(const struct record *record, FILE *output)
{
    json_t *json = json_object();
    for (size_t i = 0; i < tenure_length(record); i++) {
        const void *key = tenure_load(&record->members[i].key);
        const void *value = tenure_load(&record->members[i].value);
        char *name = is_text(value) ? strndup(tenure_elements(key), tenure_length(key)) : NULL;
        if (name)
            json_object_set_new(json, name,
                                json_stringn(tenure_elements(value), tenure_length(value)));
        free(name);
    }
    json_dumpf(json, output, 0);
    fputc('\n', output);
    json_decref(json);
}

size_t store_find(tenure_thread *thread, const char *text, FILE *output)
{
    size_t count = 0;
    lock_store(thread);
    struct term *term = find_term(text, strlen(text));
    for (struct posting *each = term ? tenure_load(&term->postings) : NULL; each;
         each = tenure_load(&each->next), count++)
        print_texts(tenure_load(&each->record), output);
    pthread_mutex_unlock(&lock);
    return count;
}

struct store_totals store_totals(tenure_thread *thread)
{
    lock_store(thread);
    struct store_totals now = totals;
    pthread_mutex_unlock(&lock);
    return now;
}
