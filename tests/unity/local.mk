# Tests of reading Unity's runtime, in a host that stands for the player.
check_PROGRAMS += tests/unity/derive
tests_unity_derive_SOURCES = tests/unity/derive.c
tests_unity_derive_LDADD = $(INSPECTOR_LAYERS) $(INSPECTOR_LIBS)

UNITY_TESTS = tests/unity/test_derived.py tests/unity/test_game.py
TESTS += $(UNITY_TESTS)
EXTRA_DIST += $(UNITY_TESTS) \
	tests/unity/Frames.cs \
	tests/unity/__init__.py \
	tests/unity/common.py \
	tests/unity/game.c \
	tests/unity/player.c \
	tests/unity/players.py \
	tests/unity/whole_suite.py

# The Mono tests, on each game or server whose folder is in $UNITY_PLAYERS.
.PHONY: check-unity
check-unity: all
	$(AM_TESTS_ENVIRONMENT) $(PYTHON) -B $(srcdir)/tests/unity/whole_suite.py

STRESS_TARGETS += stress-unity
.PHONY: stress-unity
stress-unity: all tests/unity/derive
	$(AM_TESTS_ENVIRONMENT) STRESS=1 $(PYTHON) -B $(srcdir)/tests/unity/test_derived.py Truth
