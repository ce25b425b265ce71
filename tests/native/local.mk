# malloc's heap, and the fields that own its blocks.
TESTS += tests/native/test_native.py
EXTRA_DIST += tests/native/test_native.py tests/native/__init__.py tests/native/Native.cs \
	tests/native/host.c
