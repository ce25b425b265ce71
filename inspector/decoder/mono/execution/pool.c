#include "inspector/decoder/mono/execution/pool.h"

struct pool_state mono_read_pool(struct mono *mono)
{
    const struct execution_layout *layout = &mono->layout.execution;
    address_t pool = layout->pool.worker.address ? layout->pool.worker.address
                                                 : peek_variable(mono, layout->pool.pointer);
    if (!pool)
        return (struct pool_state){.is_known = layout->pool.pointer.address};
    return (struct pool_state){
        .is_known = layout->pool.limit.exists,
        .busy = peek(mono, pool, layout->pool.working),
        .allowed = peek(mono, pool, layout->pool.max_working),
        .limit = peek(mono, pool, layout->pool.limit),
    };
}
