# Tests of reading Unity's runtime, in a host that stands for the player.
EXTRA_DIST += tests/unity/__init__.py tests/unity/game.c tests/unity/player.c tests/unity/players.py
