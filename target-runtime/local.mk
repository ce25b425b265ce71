# libtenure
lib_LTLIBRARIES += target-runtime/libtenure.la
include_HEADERS += target-runtime/include/tenure.h
pkgconfig_DATA += target-runtime/tenure.pc
dist_man_MANS += man/tenure.3
EXTRA_DIST += docs/embedding-libtenure.md docs/libtenure-layout.md docs/libtenure-performance.md

target_runtime_libtenure_la_SOURCES = \
	target-runtime/alloc.c \
	target-runtime/callstack.c \
	target-runtime/cards.c \
	target-runtime/cards.h \
	target-runtime/class.c \
	target-runtime/class.h \
	target-runtime/collect.c \
	target-runtime/collect.h \
	target-runtime/evacuation.c \
	target-runtime/evacuation.h \
	target-runtime/finalizers.c \
	target-runtime/finalizers.h \
	target-runtime/follow.c \
	target-runtime/gray.h \
	target-runtime/heap.c \
	target-runtime/large.c \
	target-runtime/large.h \
	target-runtime/layout.h \
	target-runtime/major.c \
	target-runtime/major.h \
	target-runtime/marker.c \
	target-runtime/marker.h \
	target-runtime/nursery.c \
	target-runtime/nursery.h \
	target-runtime/object.h \
	target-runtime/options.c \
	target-runtime/options.h \
	target-runtime/pin.c \
	target-runtime/pin.h \
	target-runtime/policy.c \
	target-runtime/policy.h \
	target-runtime/probes.c \
	target-runtime/probes.h \
	target-runtime/records.c \
	target-runtime/records.h \
	target-runtime/region.c \
	target-runtime/region.h \
	target-runtime/roots.c \
	target-runtime/roots.h \
	target-runtime/system.c \
	target-runtime/system.h \
	target-runtime/threads.c \
	target-runtime/threads.h \
	target-runtime/tracer.c \
	target-runtime/tracer.h \
	target-runtime/verify.c \
	target-runtime/verify.h
target_runtime_libtenure_la_CPPFLAGS = -D_GNU_SOURCE -I$(top_srcdir)
# Always with -g: the inspector finds everything through DWARF. No LTO, which would separate the
# entry points that are in assembly from the static functions that they call.
target_runtime_libtenure_la_CFLAGS = $(AM_CFLAGS) -g -fvisibility=hidden -fno-lto
target_runtime_libtenure_la_LDFLAGS = -version-info 1:0:0 -no-undefined -Wl,-Bsymbolic-functions
