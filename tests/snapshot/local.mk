# Snapshots, and the commands that compare with them: diff and check.
check_PROGRAMS += tests/snapshot/test_note
tests_snapshot_test_note_CPPFLAGS = $(AM_CPPFLAGS) $(CMOCKA_CFLAGS)
tests_snapshot_test_note_LDADD = $(INSPECTOR_LAYERS) $(INSPECTOR_LIBS) $(CMOCKA_LIBS)

SNAPSHOT_TESTS = \
	tests/snapshot/test_answers.py \
	tests/snapshot/test_check.py \
	tests/snapshot/test_damaged.py \
	tests/snapshot/test_expected.py \
	tests/snapshot/test_file.py \
	tests/snapshot/test_format.py \
	tests/snapshot/test_released.py
TESTS += tests/snapshot/test_note $(SNAPSHOT_TESTS)
EXTRA_DIST += $(SNAPSHOT_TESTS) \
	tests/snapshot/Shop.cs \
	tests/snapshot/__init__.py \
	tests/snapshot/expected/version-1.txt \
	tests/snapshot/expected/version-1-mono.txt \
	tests/snapshot/expected/version-2.txt \
	tests/snapshot/expected/version-2-values.txt \
	tests/snapshot/expected/version-3.txt \
	tests/snapshot/expected/version-4.txt \
	tests/snapshot/note.py \
	tests/snapshot/shop.c \
	tests/snapshot/shops.py \
	tests/snapshot/released-answers.json.gz \
	tests/snapshot/version-1-mono.gz \
	tests/snapshot/version-1.gz \
	tests/snapshot/version-2-values.gz \
	tests/snapshot/version-2.gz \
	tests/snapshot/version-3.gz \
	tests/snapshot/version-4.gz
