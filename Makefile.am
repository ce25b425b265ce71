# One Makefile for the whole tree; each directory lists its own files in its local.mk.
ACLOCAL_AMFLAGS = -I m4
AM_CPPFLAGS = -D_GNU_SOURCE -I$(top_srcdir) $(INSPECTOR_CFLAGS)
AM_CFLAGS = -std=c11 -pthread $(WARNING_CFLAGS)
ARFLAGS = cr

bin_PROGRAMS =
noinst_PROGRAMS =
check_PROGRAMS =
EXTRA_PROGRAMS =
lib_LTLIBRARIES =
noinst_LIBRARIES =
include_HEADERS =
dist_man_MANS =
pkgconfig_DATA =
BUILT_SOURCES =
CLEANFILES =
TESTS =
EXTRA_DIST = LICENSE NEWS docs

# Targets that the local.mk files add their own work to.
BENCH_TARGETS =
STRESS_TARGETS =

include support/local.mk
include symbols/local.mk
include inspector/local.mk
include target-runtime/local.mk
include target-runtime/examples/local.mk
include packaging/local.mk
include tests/local.mk
include scripts/local.mk
include bench/collector/local.mk
include bench/inspector/local.mk

# One at a time, so that no measurement shares the processors with another.
.PHONY: bench stress
bench: all
	@for part in $(BENCH_TARGETS); do $(MAKE) $(AM_MAKEFLAGS) $$part || exit; done
stress: all
	@for part in $(STRESS_TARGETS); do $(MAKE) $(AM_MAKEFLAGS) $$part || exit; done
