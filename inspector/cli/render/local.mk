pinspect_SOURCES += \
	inspector/cli/render/allocation_profile.c inspector/cli/render/allocation_profile.h \
	inspector/cli/render/blame.c inspector/cli/render/blame.h \
	inspector/cli/render/columns.c inspector/cli/render/columns.h \
	inspector/cli/render/describe.c inspector/cli/render/describe.h \
	inspector/cli/render/descriptors.c inspector/cli/render/descriptors.h \
	inspector/cli/render/destroyed.c inspector/cli/render/destroyed.h \
	inspector/cli/render/explain.c inspector/cli/render/explain.h \
	inspector/cli/render/sampled_stacks.c inspector/cli/render/sampled_stacks.h \
	inspector/cli/render/native.c inspector/cli/render/native.h \
	inspector/cli/render/shared_columns.c inspector/cli/render/shared_columns.h \
	inspector/cli/render/source.c inspector/cli/render/source.h \
	inspector/cli/render/table.c inspector/cli/render/table.h \
	inspector/cli/render/time_profile.c inspector/cli/render/time_profile.h \
	inspector/cli/render/value_tree.c inspector/cli/render/value_tree.h
