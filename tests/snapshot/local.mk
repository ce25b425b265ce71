# Snapshots, and the commands that compare with them: diff and check.
check_PROGRAMS += tests/snapshot/test_note
tests_snapshot_test_note_CPPFLAGS = $(AM_CPPFLAGS) $(CMOCKA_CFLAGS)
tests_snapshot_test_note_LDADD = $(INSPECTOR_LAYERS) $(INSPECTOR_LIBS) $(CMOCKA_LIBS)

TESTS += tests/snapshot/test_note
EXTRA_DIST += \
	tests/snapshot/Shop.cs \
	tests/snapshot/shop.c
