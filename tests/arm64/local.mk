# These cross-build and boot an emulator, so `make check` leaves them out.
EXTRA_DIST += \
	tests/arm64/compilers/cc tests/arm64/compilers/mcs \
	tests/arm64/die_stepping.c \
	tests/arm64/init \
	tests/arm64/pestered.c \
	tests/arm64/test_foreign.py \
	tests/arm64/test_stepping.py
