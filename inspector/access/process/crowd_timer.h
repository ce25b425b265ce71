// Tells from their processor time alone which of the threads that never hit may be turned off; see
// crowd.h. No perf event is used, since any at all makes a thread dearer to wake.
#ifndef INSPECTOR_ACCESS_PROCESS_CROWD_TIMER_H
#define INSPECTOR_ACCESS_PROCESS_CROWD_TIMER_H

#include "inspector/access/process/crowd.h"
#include "support/vector.h"

enum {
    SHORTEST_ROUND_MS = 150
};

// Zero-initialise.
struct crowd_member {
    uint64_t ran_ns, round_ns; // in all, and in the last round
    double worked_ms;          // when it last ran for much longer than the others
};

// Zero-initialise, but for the crowd's `patience`.
struct crowd_timer {
    struct crowd crowd;
    double began_ms, woken_ms; // the round; the last in which waking the crowd was dear
    size_t count, judged;      // members in the last round
    uint64_t median_ns;
    address_list times;
};

// How long the round under way should last.
double crowd_timer_round_ms(const struct crowd_timer *timer);
// A round ends with crowd_timer_add for each member, this, and crowd_timer_spares for each again.
void crowd_timer_end_round(struct crowd_timer *timer, double now_ms);
void crowd_timer_add(struct crowd_timer *timer, struct crowd_member *member, uint64_t ran_ns);
// Whether the member should be off in the next round.
bool crowd_timer_spares(struct crowd_timer *timer, struct crowd_member *member);
// To be called at a thread's first hit.
void crowd_timer_see_hit(struct crowd_timer *timer, const struct crowd_member *member,
                         double now_ms);

#endif
