inspector_libanalysis_a_SOURCES += \
	inspector/analysis/roots/finalizers.c inspector/analysis/roots/finalizers.h \
	inspector/analysis/roots/frame_index.c inspector/analysis/roots/frame_index.h \
	inspector/analysis/roots/frame_objects.c inspector/analysis/roots/frame_objects.h \
	inspector/analysis/roots/handle_survey.c inspector/analysis/roots/handle_survey.h \
	inspector/analysis/roots/pins.c inspector/analysis/roots/pins.h \
	inspector/analysis/roots/resolved_roots.c inspector/analysis/roots/resolved_roots.h \
	inspector/analysis/roots/root_groups.c inspector/analysis/roots/root_groups.h
