target_runtime_libtenure_la_SOURCES += \
	target-runtime/src/mutator/attach.c \
	target-runtime/src/mutator/blocking.c \
	target-runtime/src/mutator/class.c \
	target-runtime/src/mutator/conservative.c \
	target-runtime/src/mutator/copy.c \
	target-runtime/src/mutator/fibers.c \
	target-runtime/src/mutator/handles.c \
	target-runtime/src/mutator/hashes.c \
	target-runtime/src/mutator/roots.c \
	target-runtime/src/mutator/roots.h \
	target-runtime/src/mutator/side_table.c \
	target-runtime/src/mutator/side_table.h \
	target-runtime/src/mutator/sleepers.c \
	target-runtime/src/mutator/sleepers.h \
	target-runtime/src/mutator/tables.h \
	target-runtime/src/mutator/tags.c \
	target-runtime/src/mutator/threads.c \
	target-runtime/src/mutator/threads.h
