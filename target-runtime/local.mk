# libtenure
lib_LTLIBRARIES += target-runtime/libtenure.la
include_HEADERS += target-runtime/include/tenure.h
pkgconfig_DATA += target-runtime/tenure.pc target-runtime/tenure.specs \
	target-runtime/tenure-clang.pc target-runtime/tenure-clang16.pc
dist_man_MANS += man/tenure.3

target_runtime_libtenure_la_SOURCES =
include target-runtime/src/local.mk
include target-runtime/src/api/local.mk
include target-runtime/src/arch/local.mk
include target-runtime/src/collect/local.mk
include target-runtime/src/mutator/local.mk
include target-runtime/src/records/local.mk
include target-runtime/src/spaces/local.mk

target_runtime_libtenure_la_CPPFLAGS = -D_GNU_SOURCE -I$(top_srcdir)
# Always with -g: the inspector finds everything through DWARF. A host's exceptions may pass
# through blocking calls and finalizers.
target_runtime_libtenure_la_CFLAGS = $(AM_CFLAGS) -g -fvisibility=hidden -fexceptions
# LTO would separate the entry points that are in assembly from the static functions that they
# call. Distributions turn it on in CFLAGS, which comes after the flags above.
target-runtime/src/%.lo: override CFLAGS += -fno-lto
target_runtime_libtenure_la_LDFLAGS = -version-info 2:0:0 -no-undefined -Wl,-Bsymbolic-functions
