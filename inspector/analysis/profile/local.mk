inspector_libanalysis_a_SOURCES += \
	inspector/analysis/profile/allocation_profile.c inspector/analysis/profile/allocation_profile.h \
	inspector/analysis/profile/durations.c inspector/analysis/profile/durations.h \
	inspector/analysis/profile/estimates.c inspector/analysis/profile/estimates.h \
	inspector/analysis/profile/large_count.c inspector/analysis/profile/large_count.h \
	inspector/analysis/profile/nursery_survey.c inspector/analysis/profile/nursery_survey.h \
	inspector/analysis/profile/pause_clock.c inspector/analysis/profile/pause_clock.h \
	inspector/analysis/profile/pause_watch.c inspector/analysis/profile/pause_watch.h \
	inspector/analysis/profile/pin_watch.c inspector/analysis/profile/pin_watch.h \
	inspector/analysis/profile/recorded_sites.c inspector/analysis/profile/recorded_sites.h \
	inspector/analysis/profile/site_groups.c inspector/analysis/profile/site_groups.h \
	inspector/analysis/profile/site_table.c inspector/analysis/profile/site_table.h \
	inspector/analysis/profile/stack_table.c inspector/analysis/profile/stack_table.h \
	inspector/analysis/profile/time_profile.c inspector/analysis/profile/time_profile.h \
	inspector/analysis/profile/time_sums.c inspector/analysis/profile/time_sums.h \
	inspector/analysis/profile/weights.c inspector/analysis/profile/weights.h
