noinst_LIBRARIES += inspector/libtarget.a
inspector_libtarget_a_SOURCES = \
	inspector/target/backend.h \
	inspector/target/breakpoint.c inspector/target/breakpoint.h \
	inspector/target/core.c inspector/target/core.h \
	inspector/target/core_files.c \
	inspector/target/core_format.h \
	inspector/target/core_headers.c \
	inspector/target/core_memory.c \
	inspector/target/core_notes.c \
	inspector/target/expand.c inspector/target/expand.h \
	inspector/target/identity.c inspector/target/identity.h \
	inspector/target/modules.c \
	inspector/target/notes.c inspector/target/notes.h \
	inspector/target/permission.c inspector/target/permission.h \
	inspector/target/process.c inspector/target/process.h \
	inspector/target/process_maps.c \
	inspector/target/process_memory.c \
	inspector/target/process_threads.c \
	inspector/target/procfs.c inspector/target/procfs.h \
	inspector/target/reader.c inspector/target/reader.h \
	inspector/target/registers.h \
	inspector/target/target.c inspector/target/target.h \
	inspector/target/tracer.c inspector/target/tracer.h \
	inspector/target/tracing_thread.c inspector/target/tracing_thread.h
EXTRA_DIST += docs/cores.md
