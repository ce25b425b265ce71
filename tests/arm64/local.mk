# These cross-build and boot an emulator, so `make check` leaves them out.
EXTRA_DIST += \
	tests/arm64/compilers/cc tests/arm64/compilers/mcs \
	tests/arm64/die_tracing.c \
	tests/arm64/in-guest \
	tests/arm64/init \
	tests/arm64/long.list \
	tests/arm64/pestered.c \
	tests/arm64/run \
	tests/arm64/short.list \
	tests/arm64/test_basics.py \
	tests/arm64/test_foreign.py \
	tests/arm64/test_stepping.py

.PHONY: check-arm64 check-arm64-long
check-arm64: all
	$(AM_TESTS_ENVIRONMENT) $(srcdir)/tests/arm64/run short
check-arm64-long: all
	$(AM_TESTS_ENVIRONMENT) $(srcdir)/tests/arm64/run long
