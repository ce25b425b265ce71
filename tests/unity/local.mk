# Tests of reading Unity's runtime, in a host that stands for the player.
EXTRA_DIST += tests/unity/__init__.py tests/unity/game.c tests/unity/player.c tests/unity/players.py

check_PROGRAMS += tests/unity/derive
tests_unity_derive_SOURCES = tests/unity/derive.c
tests_unity_derive_LDADD = $(INSPECTOR_LAYERS) $(INSPECTOR_LIBS)
