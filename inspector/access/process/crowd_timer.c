#include "inspector/access/process/crowd_timer.h"

#include "support/sort.h"

enum {
    MEMBERS_TIMED_PER_MS = 1,
    LONGEST_SLEEP_MS = 1000, // a round may fall between two pauses
    // Idle threads cost little where they run for less than one part in this many, together.
    CHEAP_PARTS = 50,
    MEMBERS_LEFT_ON = 3, // those few show if the others have begun to hit
    // A member is at work if it runs this many times the median, and this long, in a round.
    WORK_MULTIPLE = 4,
    LEAST_WORK_NS = 500000,
};

double crowd_timer_round_ms(const struct crowd_timer *timer)
{
    return (double)max_u64(SHORTEST_ROUND_MS, timer->count / MEMBERS_TIMED_PER_MS);
}

void crowd_timer_add(struct crowd_timer *timer, struct crowd_member *member, uint64_t ran_ns)
{
    member->round_ns = ran_ns - member->ran_ns;
    member->ran_ns = ran_ns;
    vector_push(&timer->times, member->round_ns);
}

void crowd_timer_end_round(struct crowd_timer *timer, double now_ms)
{
    vector_sort(&timer->times, compare_leading_address);
    timer->count = timer->times.count;
    timer->median_ns = timer->count ? timer->times.items[timer->count / 2] : 0;
    vector_free(&timer->times);
    // The first round has no beginning, so it only sets the times that the second starts from.
    if (timer->began_ms > 0) {
        if ((double)(timer->median_ns * timer->count * CHEAP_PARTS) >=
            (now_ms - timer->began_ms) * 1e6)
            timer->woken_ms = now_ms;
        crowd_end_round(&timer->crowd, timer->count, now_ms - timer->woken_ms < LONGEST_SLEEP_MS);
    }
    timer->began_ms = now_ms;
    timer->judged = 0;
}

static bool is_at_work(const struct crowd_timer *timer, const struct crowd_member *member,
                       double now_ms)
{
    return now_ms - member->worked_ms < 2 * crowd_timer_round_ms(timer);
}

bool crowd_timer_spares(struct crowd_timer *timer, struct crowd_member *member)
{
    if (member->round_ns > WORK_MULTIPLE * timer->median_ns + LEAST_WORK_NS)
        member->worked_ms = timer->began_ms;
    size_t apart = timer->count / MEMBERS_LEFT_ON + 1;
    return timer->judged++ % apart != apart / 2 && timer->crowd.is_off &&
           !is_at_work(timer, member, timer->began_ms);
}

void crowd_timer_see_hit(struct crowd_timer *timer, const struct crowd_member *member,
                         double now_ms)
{
    if (member->ran_ns && !is_at_work(timer, member, now_ms))
        crowd_surprise(&timer->crowd);
}
