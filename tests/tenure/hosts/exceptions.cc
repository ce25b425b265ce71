// C++ exceptions out of a blocking call, a callback and finalizers, with no call to recover.
#include <thread>

#include "target-runtime/src/layout.h"
#include "tests/tenure/hosts/host.h"

static void *throw_from_wait(void *)
{
    throw 1;
}

static void *throw_from_callback(tenure_thread *, void *)
{
    throw 2;
}

// After the callback's exception this thread is blocking again, so another can collect.
static void *catch_inside(void *)
{
    try {
        tenure_call_back(thread, throw_from_callback, nullptr);
    } catch (int) {
        std::thread([] { tenure_collect(tenure_attach("other"), TENURE_MAJOR); }).join();
    }
    return tenure_call_back(thread, throw_from_callback, nullptr);
}

static int thrown_by(void *(*function)(void *))
{
    try {
        tenure_call_blocking(thread, function, nullptr);
    } catch (int number) {
        return tenure_heap.threads->state == TENURE_THREAD_RUNNING ? number : -1;
    }
    return 0;
}

int main()
{
    start_heap(TENURE_MANUAL_FINALIZERS, 65536);
    CHECK(thrown_by(throw_from_wait) == 1);
    CHECK(thrown_by(catch_inside) == 2);
    for (int i = 0; i < 100; i++)
        tenure_add_finalizer(
            new_cell(i, nullptr), [](tenure_thread *, void *, void *) { throw 3; }, nullptr);
    churn();
    size_t left = tenure_heap.finalizers.ready.count;
    CHECK(left > 90);
    for (; left; left--) {
        try {
            tenure_run_finalizers(thread);
        } catch (int) {
            CHECK(!tenure_heap.threads->finalizing);
        }
    }
    CHECK(!tenure_heap.finalizers.ready.count);
}
