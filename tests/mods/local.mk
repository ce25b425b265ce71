# Which mod is leaking, on a stand-in for Unity's class library.
TESTS += tests/mods/test_mods.py
EXTRA_DIST += tests/mods
