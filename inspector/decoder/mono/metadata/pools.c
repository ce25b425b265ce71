#include "inspector/decoder/mono/metadata/assemblies.h"

#include "inspector/decoder/mono/containers.h"

struct lister {
    struct mono *mono;
    runtime_block_list *blocks;
    struct map seen; // so that lists which share a tail, or are circular, are followed once
};

static bool is_new(struct lister *lister, address_t address)
{
    return address && lister->seen.count < MAX_BLOCKS && map_add(&lister->seen, address);
}

// A pool is a chain of blocks, and so is taken to be the structure that has it.
static void add_pool(struct lister *lister, address_t owner, struct member pool)
{
    struct mono *mono = lister->mono;
    vector_push(lister->blocks, (struct runtime_block){owner, USE_POOLS});
    for (address_t block = peek(mono, owner, pool); is_new(lister, block);
         block = peek(mono, block, mono->layout.metadata.pool.next))
        vector_push(lister->blocks, (struct runtime_block){block, USE_POOLS});
}

// A generic instance lies in the pool of the set of images that it is made from.
static void add_image(struct lister *lister, address_t image)
{
    struct mono *mono = lister->mono;
    const struct metadata_layout *layout = &mono->layout.metadata;
    add_pool(lister, image, layout->pool.of_image);
    // Its strings are in a block from malloc only if all of it is.
    if (!peek(mono, image, layout->image.dynamic))
        vector_push(lister->blocks,
                    (struct runtime_block){peek(mono, image, layout->image.strings), USE_IMAGES});
    for (address_t node = peek(mono, image, layout->pool.image_sets); is_new(lister, node);
         node = peek(mono, node, layout->domain.next_assembly)) {
        address_t set = peek(mono, node, layout->domain.assembly);
        if (is_new(lister, set))
            add_pool(lister, set, layout->pool.of_image_set);
    }
}

void mono_list_runtime_blocks(struct mono *mono, runtime_block_list *blocks)
{
    const struct metadata_layout *layout = &mono->layout.metadata;
    struct lister lister = {mono, .blocks = blocks};
    address_list domains = {0};
    mono_read_domains(mono, &domains);
    VECTOR_EACH(domain, &domains) {
        add_pool(&lister, mono_domain_memory(mono, *domain), layout->pool.of_domain);
        for (address_t node = peek(mono, *domain, layout->domain.assemblies); is_new(&lister, node);
             node = peek(mono, node, layout->domain.next_assembly)) {
            address_t assembly = peek(mono, node, layout->domain.assembly);
            address_t image = peek(mono, assembly, layout->image.of_assembly);
            if (is_new(&lister, image))
                add_image(&lister, image);
        }
    }
    vector_free(&domains);
    map_free(&lister.seen);
}
