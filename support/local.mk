noinst_LIBRARIES += support/libsupport.a
support_libsupport_a_SOURCES = \
	support/address.h \
	support/allowance.c support/allowance.h \
	support/clock.h \
	support/atomic_file.c support/atomic_file.h \
	support/error.c support/error.h \
	support/group.h \
	support/linkage.h \
	support/map.c support/map.h \
	support/memory.c support/memory.h \
	support/memory_watch.c support/memory_watch.h \
	support/pages.c support/pages.h \
	support/parallel.c support/parallel.h \
	support/scratch_file.c support/scratch_file.h \
	support/sort.c support/sort.h \
	support/text.c support/text.h \
	support/vector.h
